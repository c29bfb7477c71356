package inbound

import (
	"context"
	"slices"
	"strings"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

// CreateRule handles inbound_rules_create.
func CreateRule(ctx context.Context, tx *engine.Tx, in op.InboundRuleCreate) (op.InboundRule, error) {
	source, err := findSource(ctx, tx, in.SourceID)
	if err != nil {
		return op.InboundRule{}, err
	}
	draft := db.InboundRule{Action: string(in.Action), Enabled: true}
	if err := applySettings(ctx, tx, &draft, in.InboundRuleSettings); err != nil {
		return op.InboundRule{}, err
	}
	rule, err := tx.DB.InboundRuleCreate(ctx, db.InboundRuleCreateParams{
		SpaceID: tx.Space.ID, SourceID: source.ID, Name: draft.Name, Action: draft.Action, Condition: draft.Condition,
		Task: draft.Task, PoolID: draft.PoolID, Body: draft.Body, Template: draft.Template, ExternalID: draft.ExternalID,
		Enabled: draft.Enabled, CreatedAt: tx.Now,
	})
	if err != nil {
		return op.InboundRule{}, orNameTaken(err, draft)
	}
	return ruleView(rule)
}

// GetRule handles inbound_rules_get.
func GetRule(ctx context.Context, tx *engine.Tx, in op.ByID) (op.InboundRule, error) {
	rule, err := findRule(ctx, tx, in.ID)
	if err != nil {
		return op.InboundRule{}, err
	}
	return ruleView(rule)
}

// ListRules handles inbound_rules_list.
func ListRules(ctx context.Context, tx *engine.Tx, in op.InboundRuleFilter) (op.List[op.InboundRule], error) {
	return paging.List(in.Page, func(w paging.Window) (views []op.InboundRule, err error) {
		var source db.InboundSource
		if in.SourceID != "" {
			if source, err = findSource(ctx, tx, in.SourceID); err != nil {
				return nil, err
			}
		}
		rules, err := tx.DB.InboundRulesList(ctx, db.InboundRulesListParams{SpaceID: tx.Space.ID, SourceID: source.ID, AfterID: w.After, MaxRows: w.Rows()})
		views = make([]op.InboundRule, len(rules))
		for i := 0; i < len(rules) && err == nil; i++ {
			views[i], err = ruleView(rules[i])
		}
		return views, err
	}, func(rule op.InboundRule) (int64, op.InboundRule) { return rule.ID, rule })
}

// UpdateRule handles inbound_rules_update.
func UpdateRule(ctx context.Context, tx *engine.Tx, in op.InboundRuleUpdate) (op.InboundRule, error) {
	rule, err := findRule(ctx, tx, in.ID)
	if err != nil {
		return op.InboundRule{}, err
	}
	if err := applySettings(ctx, tx, &rule, in.InboundRuleSettings); err != nil {
		return op.InboundRule{}, err
	}
	if err := tx.DB.InboundRuleSave(ctx, db.InboundRuleSaveParams(rule)); err != nil {
		return op.InboundRule{}, orNameTaken(err, rule)
	}
	return ruleView(rule)
}

// DeleteRule handles inbound_rules_delete.
func DeleteRule(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Deleted, error) {
	rule, err := findRule(ctx, tx, in.ID)
	if err != nil {
		return op.Deleted{}, err
	}
	return op.Deleted{ID: rule.ID, Deleted: true}, tx.DB.InboundRuleDelete(ctx, rule.ID)
}

// applySettings writes the settings that were given over a rule. It looks up only those, so that a
// rule whose pool or workflow is gone can still be disabled or mended.
func applySettings(ctx context.Context, tx *engine.Tx, rule *db.InboundRule, in op.InboundRuleSettings) (err error) {
	if err := checkFields(op.InboundAction(rule.Action), in, rule.ID == 0); err != nil {
		return err
	}
	in.Name.Apply(&rule.Name)
	in.When.Apply(&rule.Condition)
	in.ExternalID.Apply(&rule.ExternalID)
	rule.Condition, rule.ExternalID = op.Optional(op.Value(rule.Condition)), op.Optional(op.Value(rule.ExternalID))
	op.Apply(&rule.Enabled, in.Enabled)
	if in.Task != "" {
		rule.Task = &in.Task
	}
	if in.Body != "" {
		rule.Body = &in.Body
	}
	if in.PoolID != "" {
		pool, err := tx.Pool(ctx, in.PoolID)
		if err != nil {
			return err
		}
		rule.PoolID = &pool.ID
	}
	if in.Template != nil {
		if rule.Template, err = tx.PinTemplate(ctx, *in.Template, variables...); err != nil {
			return err
		}
	}
	return checkLiquid(*rule)
}

// checkFields refuses a field that the action has no use for, and a new rule that lacks one that it needs.
func checkFields(action op.InboundAction, in op.InboundRuleSettings, isNew bool) error {
	for _, field := range []struct {
		name                  string
		given, used, optional bool
	}{
		{name: "task", given: in.Task != "", used: action != op.InboundCreateTask},
		{name: "pool_id", given: in.PoolID != "", used: action == op.InboundDispatch},
		{name: "body", given: in.Body != "", used: action == op.InboundComment},
		{name: "template", given: in.Template != nil, used: action == op.InboundCreateTask},
		{name: "external_id", given: in.ExternalID.Value != nil, used: action == op.InboundCreateTask, optional: true},
	} {
		if field.given && !field.used {
			return op.Invalid(field.name, "a %s rule takes no %s", action, field.name)
		}
		if isNew && field.used && !field.given && !field.optional {
			return op.Invalid(field.name, "%s is required for a %s rule", field.name, action)
		}
	}
	return nil
}

func checkLiquid(rule db.InboundRule) error {
	when := strings.TrimSpace(op.Value(rule.Condition))
	if rule.Condition != nil && !strings.Contains(when, "{{") && !strings.Contains(when, "{%") && !slices.Contains([]string{"true", "false"}, when) {
		return op.Invalid("when", "when would never render true: put the condition in braces, as in {{ event.action == 'opened' }}")
	}
	checker := engine.Renderer{Names: variables}
	checker.Text("when", when)
	checker.Text("task", op.Value(rule.Task))
	checker.Text("body", op.Value(rule.Body))
	checker.Text("external_id", op.Value(rule.ExternalID))
	return checker.Err()
}

func findRule(ctx context.Context, tx *engine.Tx, ref op.Ref) (db.InboundRule, error) {
	rule, err := tx.DB.InboundRuleFind(ctx, db.InboundRuleFindParams{SpaceID: tx.Space.ID, ID: ref.ID(), Name: string(ref)})
	return rule, engine.OrNotFound(err, "inbound rule", ref)
}

func orNameTaken(err error, rule db.InboundRule) error {
	if db.Violates(err, "inbound_rules_name_unique") {
		return op.Conflict("already_exists", "the space already has an inbound rule with the name %s", *rule.Name)
	}
	return err
}

func ruleView(rule db.InboundRule) (op.InboundRule, error) {
	template, err := engine.Stored[op.TaskTemplate](rule.Template)
	return op.InboundRule{
		ID: rule.ID, SourceID: rule.SourceID, Name: rule.Name, Action: op.InboundAction(rule.Action), Enabled: rule.Enabled,
		When: rule.Condition, Task: rule.Task, PoolID: rule.PoolID, Body: rule.Body, Template: template,
		ExternalID: rule.ExternalID, CreatedAt: rule.CreatedAt,
	}, err
}
