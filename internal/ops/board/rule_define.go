package board

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
)

// ruleForm is one way to fill in a rule: a kind and, for the kinds that have one, an action.
type ruleForm struct {
	kind         op.RuleKind
	action       op.RuleAction
	name         string
	needs, takes []string
}

var ruleForms = []ruleForm{
	{op.RuleAssignment, "", "an assignment rule", []string{"pool_id"}, []string{"target"}},
	{op.RuleCheck, "", "a check rule", []string{"check_code", "mode"}, nil},
	{op.RuleSentinel, op.ActionTransition, "a sentinel rule that transitions", []string{"predicate", "action", "to_stage_id"}, []string{"position"}},
	{op.RuleSentinel, op.ActionHold, "a sentinel rule that holds", []string{"predicate", "action"}, []string{"hold_reason", "position"}},
	{op.RuleResolution, op.ActionResolve, "a resolution rule that resolves", []string{"action"}, []string{"resolution"}},
	{op.RuleResolution, op.ActionUnresolve, "a resolution rule that unresolves", []string{"action"}, nil},
}

var everyRuleTakes = []string{"space_key", "stage_id", "kind", "scope"}

// checkForm refuses a rule that lacks a field of its kind, or has one of another.
func checkForm(in op.StageRuleCreate) error {
	forms := slices.DeleteFunc(slices.Clone(ruleForms), func(form ruleForm) bool { return form.kind != in.Kind })
	chosen := slices.IndexFunc(forms, func(form ruleForm) bool { return form.action == "" || form.action == in.Action })
	if chosen < 0 {
		return op.Invalid("action", "action must be %s or %s for a %s rule", forms[0].action, forms[1].action, in.Kind)
	}
	form := forms[chosen]
	taken := slices.Concat(everyRuleTakes, form.needs, form.takes)
	for _, field := range op.StageRulesCreate.InputShape().Fields() {
		given := !field.Of(reflect.ValueOf(in)).IsZero()
		if given && !slices.Contains(taken, field.Name) {
			return op.Invalid(field.Name, "%s does not apply to %s", field.Name, form.name)
		}
		if !given && slices.Contains(form.needs, field.Name) {
			return op.Invalid(field.Name, "%s is required for %s", field.Name, form.name)
		}
	}
	return nil
}

// defineRule checks a whole rule and gives its row. before is the rule that it replaces, if any.
func defineRule(ctx context.Context, tx *engine.Tx, in op.StageRuleCreate, before db.StageRule) (db.StageRule, error) {
	if err := checkForm(in); err != nil {
		return db.StageRule{}, err
	}
	stage, err := stageIn(ctx, tx, nil, "stage_id", in.StageID)
	if err != nil {
		return db.StageRule{}, err
	}
	rule := db.StageRule{
		ID: before.ID, StageID: stage.ID, Kind: in.Kind, Scope: in.Scope, Position: before.Position, Mode: op.Optional(in.Mode),
		Predicate: op.Optional(in.Predicate), Action: op.Optional(in.Action), HoldReason: op.Optional(in.HoldReason),
	}
	if len(rule.Scope.Properties) == 0 {
		rule.Scope.Properties = nil
	}
	switch {
	case in.Kind == op.RuleAssignment:
		rule.Target = new(cmp.Or(in.Target, op.TargetTask))
		rule.PoolID, err = staffingPool(ctx, tx, in.PoolID, op.Value(before.PoolID))
	case in.Kind == op.RuleCheck:
		var check db.Check
		check, err = tx.Check(ctx, op.Ref(in.CheckCode))
		rule.CheckCode = &check.Code
	case in.Action == op.ActionTransition:
		rule.ToStageID, err = destination(ctx, tx, stage, in.ToStageID)
	case in.Action == op.ActionResolve:
		rule.Resolution = new(cmp.Or(in.Resolution, op.ResolutionCompleted))
	}
	if err != nil {
		return rule, err
	}
	if err := fitAmongOthers(ctx, tx, stage, &rule); err != nil {
		return rule, err
	}
	op.Apply(&rule.Position, in.Position)
	return rule, nil
}

// staffingPool lets a rule keep a pool that was archived since, so that its other fields can be edited.
func staffingPool(ctx context.Context, tx *engine.Tx, ref op.Ref, had int64) (*int64, error) {
	pool, err := tx.Pool(ctx, ref)
	if err == nil && pool.ArchivedAt != nil && pool.ID != had {
		err = op.Invalid("pool_id", "pool_id names pool %s, which is archived", pool.Name)
	}
	return &pool.ID, err
}

func destination(ctx context.Context, tx *engine.Tx, from db.Stage, ref op.Ref) (*int64, error) {
	to, err := stageIn(ctx, tx, &from.WorkflowID, "to_stage_id", ref)
	if err == nil && to.ID == from.ID {
		err = op.Invalid("to_stage_id", "to_stage_id must be a stage other than the rule's own, %s", from.Key)
	}
	return &to.ID, err
}

// repeatedRule refuses a rule that its stage has already, under this id.
type repeatedRule struct {
	error
	id int64
}

func (r repeatedRule) Unwrap() error { return r.error }

// fitAmongOthers refuses a rule that repeats or defeats another at its stage, and places a new one
// after those of its kind.
func fitAmongOthers(ctx context.Context, tx *engine.Tx, stage db.Stage, rule *db.StageRule) error {
	others, err := tx.DB.StageRulesAt(ctx, stage.ID)
	if err != nil {
		return err
	}
	var last int32
	for _, other := range others {
		if other.ID == rule.ID || other.Kind != rule.Kind {
			continue
		}
		if sameRule(*rule, other) {
			return repeatedRule{op.Conflict(codeAlreadyExists, "stage %s already has this rule, as rule %d", stage.Key, other.ID), other.ID}
		}
		if rule.Kind == op.RuleCheck && *other.CheckCode == *rule.CheckCode && *other.Mode != *rule.Mode {
			return op.Invalid("mode", "mode cannot be %s: rule %d has stage %s %s check %s, and entering would undo the pass that it requires",
				*rule.Mode, other.ID, stage.Key, *other.Mode, *rule.CheckCode)
		}
		last = other.Position
	}
	if rule.ID == 0 {
		rule.Position = last + 1
	}
	return nil
}

func sameRule(a, b db.StageRule) bool {
	a.ID, a.SpaceID, a.Position, a.CreatedAt = b.ID, b.SpaceID, b.Position, b.CreatedAt
	return reflect.DeepEqual(a, b)
}
