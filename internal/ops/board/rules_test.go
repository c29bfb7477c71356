package board_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/testkit"
)

func TestARuleIsRefusedAtTheFieldAtFault(t *testing.T) {
	k := testkit.New(t)
	k.Workflow("dev", "build", "done")
	elsewhere := op.ID(k.Workflow("docs", "draft").Stages[0].ID)
	k.Pool("builders")
	k.Admin.Do(op.PoolsArchive, byID(k.Pool("retired").ID))
	k.CreateCheck("build", k.Check("tests").Code)
	type rule = op.StageRuleCreate
	for field, cases := range map[string][]rule{
		"pool_id": {
			{Kind: op.RuleAssignment},
			{Kind: op.RuleAssignment, PoolID: "retired"},
			{Kind: op.RuleResolution, Action: op.ActionResolve, PoolID: "builders"},
		},
		"target":     {{Kind: op.RuleCheck, CheckCode: "tests", Mode: op.CheckCreate, Target: op.TargetTask}},
		"check_code": {{Kind: op.RuleCheck, Mode: op.CheckCreate}},
		"mode":       {{Kind: op.RuleCheck, CheckCode: "tests"}, {Kind: op.RuleCheck, CheckCode: "tests", Mode: op.CheckRequire}},
		"predicate":  {{Kind: op.RuleSentinel, Action: op.ActionHold}},
		"action": {
			{Kind: op.RuleSentinel, Predicate: op.AllPassed},
			{Kind: op.RuleSentinel, Predicate: op.AllPassed, Action: op.ActionResolve},
			{Kind: op.RuleResolution, Action: op.ActionHold},
			{Kind: op.RuleAssignment, PoolID: "builders", Action: op.ActionHold},
		},
		"to_stage_id": {
			{Kind: op.RuleSentinel, Predicate: op.AllPassed, Action: op.ActionTransition},
			{Kind: op.RuleSentinel, Predicate: op.AllPassed, Action: op.ActionTransition, ToStageID: "build"},
			{Kind: op.RuleSentinel, Predicate: op.AllPassed, Action: op.ActionTransition, ToStageID: elsewhere},
			{Kind: op.RuleSentinel, Predicate: op.AllPassed, Action: op.ActionHold, ToStageID: "done"},
		},
		"hold_reason": {{Kind: op.RuleSentinel, Predicate: op.AllPassed, Action: op.ActionTransition, ToStageID: "done", HoldReason: "why"}},
		"position":    {{Kind: op.RuleAssignment, PoolID: "builders", Position: new(int32(0))}},
		"resolution":  {{Kind: op.RuleResolution, Action: op.ActionUnresolve, Resolution: op.ResolutionCancelled}},
	} {
		for _, in := range cases {
			in.StageID = "build"
			refusal := k.Admin.Refused(op.StageRulesCreate, in, op.CodeInvalid)
			assert.Equal(t, []string{field}, refusal.Fields, refusal.Message)
			assert.Contains(t, refusal.Message, field)
		}
	}
	again := rule{StageID: "build", Kind: op.RuleCheck, CheckCode: "tests", Mode: op.CheckCreate}
	before := k.Admin.Do(op.StageRulesList, op.StageRuleFilter{}).Items
	assert.Contains(t, before, k.Admin.Do(op.StageRulesCreate, again))
	assert.Equal(t, before, k.Admin.Do(op.StageRulesList, op.StageRuleFilter{}).Items)
	again.CheckCode = "undefined"
	k.Admin.Refused(op.StageRulesCreate, again, op.CodeNotFound)
}

func TestRulesAreListedInOrderAndInWords(t *testing.T) {
	k := testkit.New(t)
	k.Workflow("dev", "build", "done")
	k.Rule(op.StageRuleCreate{StageID: "done", Kind: op.RuleResolution, Action: op.ActionResolve})
	k.Sentinel("build", op.AllPassed, "done")
	k.Rule(op.StageRuleCreate{StageID: "build", Kind: op.RuleSentinel, Predicate: op.AnyFailed, Action: op.ActionHold, Position: new(int32(0))})
	k.Sentinel("build", op.NoneRequired, "done")
	k.CreateCheck("build", k.Check("tests").Code)
	k.Rule(op.StageRuleCreate{
		StageID: "build", Kind: op.RuleAssignment, PoolID: op.ID(k.Pool("builders").ID),
		Scope: op.RuleScope{TaskType: "bug", Properties: map[string]string{"team": "web"}},
	})
	summaries := func(filter op.StageRuleFilter) (words []string) {
		for _, rule := range k.Admin.Do(op.StageRulesList, filter).Items {
			words = append(words, rule.Summary)
		}
		return words
	}
	all := []string{
		"pool builders works the task (only type bug, property team=web)", "create check tests on entry",
		"on any_failed, hold", "on all_passed, move to done", "on none_required, move to done", "resolve as completed on entry",
	}
	assert.Equal(t, all, summaries(op.StageRuleFilter{}))
	assert.Equal(t, all[2:5], summaries(op.StageRuleFilter{Kind: op.RuleSentinel}))
	assert.Equal(t, all[5:], summaries(op.StageRuleFilter{StageID: "done"}))
}

func TestAnEditedRuleIsCheckedAsAWhole(t *testing.T) {
	k := testkit.New(t)
	k.Workflow("dev", "build", "done")
	rule := k.Rule(op.StageRuleCreate{
		StageID: "build", Kind: op.RuleSentinel, Predicate: op.NoneRequired, Action: op.ActionHold, HoldReason: "look",
		Scope: op.RuleScope{Label: "risky"}, Position: new(int32(7)),
	})
	id, task := byID(rule.ID), k.NewTask("dev")
	assert.Equal(t, rule, k.Admin.Do(op.StageRulesUpdate, op.StageRuleUpdate{ByID: id}))
	k.Admin.Refused(op.StageRulesUpdate, op.StageRuleUpdate{ByID: id, Action: new(op.ActionTransition)}, op.CodeInvalid)
	k.Admin.Refused(op.StageRulesUpdate, op.StageRuleUpdate{ByID: id, Mode: new(op.CheckCreate)}, op.CodeInvalid)

	rule = k.Admin.Do(op.StageRulesUpdate, op.StageRuleUpdate{ByID: id, Action: new(op.ActionTransition), ToStageID: new(op.Ref("done"))})
	assert.Nil(t, rule.HoldReason)
	assert.Equal(t, new(int32(7)), rule.Position)
	require.Equal(t, "build", stageOf(k, task))
	k.Admin.Do(op.StageRulesUpdate, op.StageRuleUpdate{ByID: id, Scope: op.Nullable[op.RuleScope]{Given: true}})
	assert.Equal(t, "done", stageOf(k, task))
}

func TestRulesAndTheTasksThatAreAlreadyThere(t *testing.T) {
	k := testkit.New(t)
	k.Workflow("dev", "build", "review", "done")
	task := k.NewTask("dev")
	k.Assign("build", k.Pool("builders").ID)
	assert.Empty(t, k.Leases(task), "a new assignment rule starts nothing")

	gate := k.RequireCheck("done", k.Check("tests").Code)
	k.Sentinel("review", op.NoneRequired, "done")
	k.Sentinel("build", op.NoneRequired, "review")
	assert.Equal(t, "review", stageOf(k, task), "a new sentinel rule acts at once")

	k.Admin.Do(op.StageRulesDelete, byID(gate.ID))
	assert.Equal(t, "done", stageOf(k, task), "a gate's removal reaches the stages that lead to it")
	k.Admin.Refused(op.StageRulesGet, byID(gate.ID), op.CodeNotFound)
}
