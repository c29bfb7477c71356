package config

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"cadence/api/op"
	"cadence/api/op/spacefile"
	"cadence/internal/ops/board"
)

// storedRule is a stage's rule as a file would give it.
type storedRule struct {
	id       int64
	position *int32
	rule     spacefile.Rule
}

func (s *survey) readRules(ctx context.Context) error {
	rules, err := board.ListRules(ctx, s.tx, op.StageRuleFilter{Page: everything.Page})
	for _, view := range rules.Items {
		s.rules[view.StageID] = append(s.rules[view.StageID], storedRule{view.ID, view.Position, s.compact(view)})
	}
	return err
}

func (s *survey) compact(view op.StageRule) spacefile.Rule {
	rule := spacefile.Rule{Only: view.Scope}
	outcome := &spacefile.Outcome{Move: s.ref(nounStage, view.ToStageID)}
	if op.Value(view.Action) == op.ActionHold {
		outcome.Hold = new(op.Value(view.HoldReason))
	}
	switch {
	case op.Value(view.Target) == op.TargetTask:
		rule.Assign = s.ref(nounPool, view.PoolID)
	case op.Value(view.Target) == op.TargetParent:
		rule.AssignParent = s.ref(nounPool, view.PoolID)
	case op.Value(view.Mode) == op.CheckCreate:
		rule.Check = *view.CheckCode
	case op.Value(view.Mode) == op.CheckRequire:
		rule.Require = *view.CheckCode
	case op.Value(view.Predicate) == op.AllPassed:
		rule.AllPassed = outcome
	case op.Value(view.Predicate) == op.AnyFailed:
		rule.AnyFailed = outcome
	case op.Value(view.Predicate) == op.NoneRequired:
		rule.NoneRequired = outcome
	default:
		rule.Resolve, rule.Unresolve = op.Value(view.Resolution), view.Resolution == nil
	}
	return rule
}

// expanded returns the operation's form of each thing that a rule says. A sound rule says one.
func expanded(rule spacefile.Rule) (forms []op.StageRuleCreate) {
	add := func(given bool, form op.StageRuleCreate) {
		if form.Scope = rule.Only; given {
			forms = append(forms, form)
		}
	}
	add(rule.Assign != "", op.StageRuleCreate{Kind: op.RuleAssignment, Target: op.TargetTask, PoolID: rule.Assign})
	add(rule.AssignParent != "", op.StageRuleCreate{Kind: op.RuleAssignment, Target: op.TargetParent, PoolID: rule.AssignParent})
	add(rule.Check != "", op.StageRuleCreate{Kind: op.RuleCheck, Mode: op.CheckCreate, CheckCode: rule.Check})
	add(rule.Require != "", op.StageRuleCreate{Kind: op.RuleCheck, Mode: op.CheckRequire, CheckCode: rule.Require})
	add(rule.Resolve != "", op.StageRuleCreate{Kind: op.RuleResolution, Action: op.ActionResolve, Resolution: rule.Resolve})
	add(rule.Unresolve, op.StageRuleCreate{Kind: op.RuleResolution, Action: op.ActionUnresolve})
	for predicate, given := range map[op.Predicate]*spacefile.Outcome{op.AllPassed: rule.AllPassed, op.AnyFailed: rule.AnyFailed, op.NoneRequired: rule.NoneRequired} {
		outcome := op.Value(given)
		add(outcome.Move != "", op.StageRuleCreate{Kind: op.RuleSentinel, Predicate: predicate, Action: op.ActionTransition, ToStageID: outcome.Move})
		add(outcome.Hold != nil, op.StageRuleCreate{Kind: op.RuleSentinel, Predicate: predicate, Action: op.ActionHold, HoldReason: op.Value(outcome.Hold)})
	}
	return forms
}

// edits reports whether one rule can be taken for an edit of the other: they start with the same
// word and, if that is check or require, are about the same check.
func edits(a, b spacefile.Rule) bool {
	x, y := expanded(a)[0], expanded(b)[0]
	return x.Kind == y.Kind && x.Target == y.Target && x.Mode == y.Mode && x.CheckCode == y.CheckCode && x.Predicate == y.Predicate
}

// pair finds, for each of the file's rules, the stored one that it is or else that it edits, so
// that ids last: a task remembers by id the rules that it is still owed.
func pair(rules []spacefile.Rule, stored []storedRule) (paired []storedRule, dropped []storedRule) {
	paired, dropped = make([]storedRule, len(rules)), slices.Clone(stored)
	for _, matches := range []func(a, b spacefile.Rule) bool{sameRule, edits} {
		for i, rule := range rules {
			if j := slices.IndexFunc(dropped, func(s storedRule) bool { return matches(s.rule, rule) }); j >= 0 && paired[i].id == 0 {
				paired[i] = dropped[j]
				dropped = slices.Delete(dropped, j, j+1)
			}
		}
	}
	return paired, dropped
}

func sameRule(a, b spacefile.Rule) bool { return reflect.DeepEqual(a, b) }

// applyRules makes the file's rules the whole of a stage's. To leave a dropped rule acting beside
// the new ones would give a stage that nobody wrote, so without pruning that is refused.
func (a *applier) applyRules(ctx context.Context, stage *spacefile.Place, stageID int64, rules []spacefile.Rule) error {
	for i, rule := range rules {
		if len(expanded(rule)) != 1 {
			return stage.In("rules").Item(i).Errorf("a rule does exactly one thing, as in assign: builders or all_passed: review; start each with its own dash")
		}
	}
	paired, dropped := pair(rules, a.before.rules[stageID])
	for _, stored := range dropped {
		if !a.prune {
			return stage.Blame(op.Conflict("needs_prune", "the stage has a rule that the file does not (%s); add it, or apply with --prune to remove it",
				strings.Join(strings.Fields(spacefile.Write("", stored.rule)), " ")))
		}
		if err := a.do(ctx, stage, board.DeleteRule, byID(stored.id)); err != nil {
			return err
		}
	}
	var sentinels int32
	for i, rule := range rules {
		at, form, stored := stage.In("rules").Item(i), expanded(rule)[0], paired[i]
		if form.StageID = op.ID(stageID); form.Kind == op.RuleSentinel {
			sentinels++
			form.Position = new(sentinels)
		}
		var err error
		if stored.id == 0 {
			err = a.do(ctx, at, board.CreateRule, form)
		} else if !sameRule(stored.rule, rule) || op.Value(stored.position) != op.Value(form.Position) {
			err = a.do(ctx, at, board.UpdateRule, ruleEdit(stored.id, form))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func ruleEdit(id int64, form op.StageRuleCreate) op.StageRuleUpdate {
	return op.StageRuleUpdate{
		ByID: byID(id), Scope: op.Set(form.Scope), PoolID: op.Optional(form.PoolID), Action: op.Optional(form.Action),
		ToStageID: op.Optional(form.ToStageID), HoldReason: &form.HoldReason, Position: form.Position, Resolution: op.Optional(form.Resolution),
	}
}

// poolsNamed returns the pools that the file's rules, schedules and checks name.
func poolsNamed(file spacefile.File) map[op.Ref]bool {
	names := map[op.Ref]bool{}
	for _, workflow := range file.Workflows {
		for _, stage := range workflow.Value.Stages {
			for _, rule := range stage.Value.Rules {
				names[cmp.Or(rule.Assign, rule.AssignParent)] = true
			}
		}
	}
	for _, check := range file.Checks {
		for _, pool := range check.Value.Pools {
			names[pool] = true
		}
	}
	for _, schedule := range file.Schedules {
		names[schedule.Value.Pool] = true
	}
	for _, source := range file.Inbound {
		for _, rule := range source.Value.Rules {
			names[rule.Value.Pool] = true
		}
	}
	return names
}
