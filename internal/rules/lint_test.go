package rules

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
)

// The stages of soundBoard, by id.
const atTriage, atBuild, atReview, atDone = 1, 2, 3, 4

func checkRule(mode op.CheckMode, code string) Rule {
	return Rule{Kind: op.RuleCheck, Mode: mode, CheckCode: code}
}

func moveRule(on op.Predicate, to int64) Rule {
	return Rule{Kind: op.RuleSentinel, Predicate: on, Action: op.ActionTransition, ToStageID: to}
}

func resolveRule(as op.Resolution) Rule {
	return Rule{Kind: op.RuleResolution, Action: op.ActionResolve, Resolution: as}
}

func (r Rule) forType(taskType string) Rule {
	r.Scope.TaskType = taskType
	return r
}

func soundBoard() Board {
	b := Board{
		Pools:  map[int64]BoardPool{1: {ID: 1, Name: "builders", Size: 1, Millicpus: 2000, LeaseScopes: []op.LeaseScope{op.ScopeTask}}},
		Checks: map[string]BoardCheck{"approval": {PeopleOnly: true}},
		WIPs:   []WIP{{ID: 1, Limit: 1}},
		Room:   Room{Space: Ceiling{Limit: new(int64(2000))}},
	}
	add := func(key string, rules ...Rule) {
		n := len(b.Stages) + 1
		b.Stages = append(b.Stages, Stage{ID: int64(n), Position: int32(n), Key: key, AutoAdvance: true, DetectsAbandonedWork: true, Rules: rules})
	}
	add("triage", moveRule(op.NoneRequired, atBuild))
	add("build", Rule{Kind: op.RuleAssignment, PoolID: 1, Target: op.TargetTask}, checkRule(op.CheckCreate, "tests"),
		moveRule(op.AllPassed, atReview), moveRule(op.AnyFailed, atTriage))
	add("review", checkRule(op.CheckRequire, "tests"), checkRule(op.CheckCreate, "approval"), moveRule(op.AllPassed, atDone), moveRule(op.AnyFailed, atBuild))
	add("done", checkRule(op.CheckRequire, "tests"), checkRule(op.CheckRequire, "approval"), resolveRule(op.ResolutionCompleted))
	add("dropped", resolveRule(op.ResolutionCancelled))
	return b
}

func TestLint(t *testing.T) {
	type edit = func(*Board)
	type edits = []edit
	stage := func(id int, change func(*Stage)) edit { return func(b *Board) { change(&b.Stages[id-1]) } }
	adding := func(id int, rules ...Rule) edit {
		return stage(id, func(s *Stage) { s.Rules = append(s.Rules, rules...) })
	}
	only := func(id int, rules ...Rule) edit { return stage(id, func(s *Stage) { s.Rules = rules }) }
	pool := func(change func(*BoardPool)) edit {
		return func(b *Board) { p := b.Pools[1]; change(&p); b.Pools[1] = p }
	}
	tests := func(check BoardCheck) edit { return func(b *Board) { b.Checks["tests"] = check } }
	scheduled := func(subject op.SubjectKind, scope op.LeaseScope) edits {
		return edits{
			func(b *Board) { b.Schedules = []BoardSchedule{{ID: 1, PoolID: 1, Subject: subject}} },
			pool(func(p *BoardPool) { p.LeaseScopes = []op.LeaseScope{scope} }),
		}
	}
	manual := stage(atTriage, func(s *Stage) { s.AutoAdvance = false })
	bare := func(b *Board) {
		for i := range b.Stages {
			b.Stages[i].Rules = nil
		}
	}
	onward, back := moveRule(op.NoneRequired, atBuild), moveRule(op.NoneRequired, atTriage)
	staffed := Rule{Kind: op.RuleAssignment, PoolID: 1, Target: op.TargetTask}

	for name, c := range map[string]struct {
		edits edits
		// want has each finding as code@stage.
		want string
	}{
		"a sound workflow":                     {},
		"no stages":                            {edits{func(b *Board) { b.Stages = nil }}, "no_stages@0"},
		"sentinel rules with auto-advance off": {edits{manual}, "auto_advance_off@0"},
		"a board that people work":             {edits{manual, bare}, ""},
		"a WIP limit of zero":                  {edits{func(b *Board) { b.WIPs[0].Limit = 0 }}, "wip_limit_zero@0"},

		"all_passed with no checks": {edits{only(atTriage, moveRule(op.AllPassed, atBuild))}, "all_passed_without_checks@1"},
		"any_failed with no checks": {edits{adding(atTriage, moveRule(op.AnyFailed, atBuild))}, "any_failed_without_checks@1"},
		"checks only for other tasks": {
			edits{only(atTriage, checkRule(op.CheckCreate, "repro").forType("bug"), moveRule(op.AllPassed, atBuild).forType("chore"))},
			"all_passed_without_checks@1",
		},
		"none_required with checks":       {edits{adding(atTriage, checkRule(op.CheckCreate, "repro"))}, "none_required_with_checks@1"},
		"none_required with some checks":  {edits{adding(atTriage, checkRule(op.CheckCreate, "repro").forType("bug"))}, ""},
		"a sentinel rule after resolving": {edits{adding(atDone, moveRule(op.AllPassed, atTriage))}, "sentinel_after_resolve@4"},
		"an archived destination":         {edits{stage(atDone, func(s *Stage) { s.Archived = true })}, "archived_stage@3"},

		"a loop with no work":       {edits{bare, only(atTriage, onward), only(atBuild, back)}, "sentinel_loop@1"},
		"a loop for some tasks":     {edits{bare, only(atTriage, onward), only(atBuild, back.forType("bug"))}, "sentinel_loop@1"},
		"a loop that no task fits":  {edits{bare, only(atTriage, onward.forType("chore")), only(atBuild, back.forType("bug"))}, ""},
		"a loop with work in it":    {edits{bare, only(atTriage, onward), only(atBuild, staffed, back)}, ""},
		"a loop further downstream": {edits{bare, only(atTriage, onward), only(atBuild, moveRule(op.NoneRequired, atReview)), only(atReview, onward)}, "sentinel_loop@2"},

		"a required check that nothing creates": {edits{adding(atDone, checkRule(op.CheckRequire, "audit"))}, "required_check_never_created@4"},
		"one that only a later stage creates": {
			edits{adding(atReview, checkRule(op.CheckRequire, "audit")), adding(atDone, checkRule(op.CheckCreate, "audit"))},
			"required_check_never_created@3",
		},
		"an unguarded later stage": {edits{only(atDone)}, "unguarded_stage@4"},
		"no rule for failure":      {edits{stage(atBuild, func(s *Stage) { s.Rules = s.Rules[:3] })}, "failure_unhandled@2"},

		"a check for other pools":     {edits{tests(BoardCheck{PoolIDs: []int64{2}})}, "check_not_settable@2"},
		"a check for this pool":       {edits{tests(BoardCheck{PoolIDs: []int64{1}})}, ""},
		"a person's check after work": {edits{tests(BoardCheck{PeopleOnly: true})}, "check_not_settable@2"},
		"the same, waiting patiently": {edits{tests(BoardCheck{PeopleOnly: true}), stage(atBuild, func(s *Stage) { s.DetectsAbandonedWork = false })}, ""},

		"a paused pool, named twice":    {edits{pool(func(p *BoardPool) { p.Paused = true }), adding(atBuild, staffed.forType("bug"))}, "paused_pool@2"},
		"an empty pool":                 {edits{pool(func(p *BoardPool) { p.Size = 0 })}, "empty_pool@2"},
		"an archived pool":              {edits{pool(func(p *BoardPool) { p.Archived, p.Paused = true, true })}, "archived_pool@2"},
		"a lease over the space's room": {edits{pool(func(p *BoardPool) { p.Millicpus++ })}, "lease_exceeds_ceiling@2"},
		"a lease over the instance's":   {edits{func(b *Board) { b.Room.Instance.Limit = new(int64(1999)) }}, "lease_exceeds_ceiling@2"},
		"an agent with no token":        {edits{pool(func(p *BoardPool) { p.LLMProblem = "none is registered" })}, "no_llm_token@2"},
		"a pool's check reset on entry": {edits{pool(func(p *BoardPool) { p.RequiresCheck = "tests" })}, "pool_check_reset@2"},
		"a parent rule for orphans": {
			edits{adding(atTriage, Rule{Kind: op.RuleAssignment, PoolID: 1, Target: op.TargetParent, Scope: op.RuleScope{ParentState: op.ParentNone}})},
			"parent_rule_without_parent@1",
		},

		"a task's scope at a workflow":     {scheduled(op.SubjectWorkflow, op.ScopeTask), "scopes_reach_nothing@0"},
		"a workflow's scope at a workflow": {scheduled(op.SubjectWorkflow, op.ScopeWorkflow), ""},
		"a workflow's scope at the space":  {scheduled(op.SubjectSpace, op.ScopeWorkflow), "scopes_reach_nothing@0"},
		"the space's scope at a workflow":  {scheduled(op.SubjectWorkflow, op.ScopeSpace), ""},
	} {
		t.Run(name, func(t *testing.T) {
			b := soundBoard()
			for _, change := range c.edits {
				change(&b)
			}
			got := ""
			for _, finding := range b.Lint() {
				got += fmt.Sprintf("%s@%d", finding.Code, finding.StageID)
			}
			assert.Equal(t, c.want, got)
		})
	}
}
