package rules

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
)

var noon = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

const (
	builders = 7
	nextID   = 2
)

// worked is a task whose stage's pool has just finished and passed the stage's one check.
func worked() Stay {
	return Stay{
		Task: Task{Key: "OPS-1", Parent: op.ParentNone, Checks: map[string]op.CheckState{"tests": op.CheckPassed}},
		Stage: Stage{ID: 1, WorkflowID: 1, Key: "build", Position: 2, AutoAdvance: true, DetectsAbandonedWork: true, Rules: []Rule{
			{ID: 1, Kind: op.RuleSentinel, Predicate: op.AllPassed, Action: op.ActionTransition, ToStageID: nextID},
			{ID: 2, Kind: op.RuleAssignment, PoolID: builders, Target: op.TargetTask},
			{ID: 3, Kind: op.RuleCheck, CheckCode: "tests", Mode: op.CheckCreate},
		}},
		Pools: []PoolWork{{ID: builders, Name: "builders", Last: op.LeaseSucceeded, LastEndedAt: noon}},
		Gates: map[int64]Gate{nextID: {Stage: Stage{ID: nextID, Key: "review"}}},
		Now:   noon, AbandonedAfter: 3 * time.Minute,
	}
}

type change func(*Stay)

func (s Stay) with(changes ...change) Stay {
	for _, apply := range changes {
		apply(&s)
	}
	return s
}

func check(code string, state op.CheckState) change {
	return func(s *Stay) { s.Task.Checks[code] = state }
}

func predicate(p op.Predicate) change { return func(s *Stay) { s.Stage.Rules[0].Predicate = p } }
func rule(r Rule) change              { return func(s *Stay) { s.Stage.Rules = append(s.Stage.Rules, r) } }
func after(d time.Duration) change    { return func(s *Stay) { s.Now = noon.Add(d) } }

func lost(losses int64) change {
	return func(s *Stay) { s.Pools[0].Last, s.Pools[0].Losses = op.LeaseLost, losses }
}

func held(kind op.HoldKind) change { return func(s *Stay) { s.Task.Hold = &op.Hold{Kind: kind} } }

func waitsFor(d Dependency) change {
	return func(s *Stay) { s.Task.Dependencies = append(s.Task.Dependencies, d) }
}

var (
	secondCheck = rule(Rule{Kind: op.RuleCheck, CheckCode: "lint", Mode: op.CheckCreate})
	requiring   = rule(Rule{Kind: op.RuleCheck, CheckCode: "approved", Mode: op.CheckRequire})
	pending     = check("tests", op.CheckPending)
	blocked     = waitsFor(Dependency{Until: op.UntilResolved})
)

func noChecks(s *Stay) { s.Stage.Rules = s.Stage.Rules[:2] }
func running(s *Stay) {
	s.Pools[0] = PoolWork{ID: builders, Active: true, ActiveHere: true, Last: op.LeaseRunning}
}
func arrived(s *Stay) { s.Task.OwedRuleIDs, s.Pools[0].Last = []int64{2}, "" }
func fullWIP(s *Stay) { s.Gates[nextID] = Gate{Full: []WIP{{ID: 9, Limit: 1}}} }

func TestSentinelMovesOnlyWhenEveryConditionHolds(t *testing.T) {
	for name, c := range map[string]struct {
		changes []change
		moves   bool
	}{
		"all passed":                         {nil, true},
		"an advisory hold":                   {[]change{held(op.HoldAdvisory)}, true},
		"no lease ran":                       {[]change{func(s *Stay) { s.Pools = nil }}, true},
		"a lease from an earlier stay":       {[]change{func(s *Stay) { s.Pools[0].Active = true }}, true},
		"a blocking hold":                    {[]change{held(op.HoldBlocking)}, false},
		"auto-advance off":                   {[]change{func(s *Stay) { s.Stage.AutoAdvance = false }}, false},
		"an archived space":                  {[]change{func(s *Stay) { s.SpaceArchived = true }}, false},
		"an archived stage":                  {[]change{func(s *Stay) { s.Stage.Archived = true }}, false},
		"an archived task":                   {[]change{func(s *Stay) { s.Task.Archived = true }}, false},
		"resolved here":                      {[]change{func(s *Stay) { s.Task.ResolvedHere = true }}, false},
		"out of the rule's scope":            {[]change{func(s *Stay) { s.Stage.Rules[0].Scope.Label = "bug" }}, false},
		"work still running":                 {[]change{running}, false},
		"a missing sibling check":            {[]change{secondCheck}, false},
		"the destination is full":            {[]change{fullWIP}, false},
		"all_passed with no checks":          {[]change{noChecks}, false},
		"any_failed":                         {[]change{predicate(op.AnyFailed), check("tests", op.CheckFailed)}, true},
		"any_failed with one pending":        {[]change{predicate(op.AnyFailed), check("tests", op.CheckFailed), secondCheck}, false},
		"any_failed with none failed":        {[]change{predicate(op.AnyFailed)}, false},
		"none_required":                      {[]change{predicate(op.NoneRequired), noChecks}, true},
		"none_required with a check":         {[]change{predicate(op.NoneRequired)}, false},
		"none_required while work is owed":   {[]change{predicate(op.NoneRequired), noChecks, arrived, blocked}, false},
		"none_required after work was lost":  {[]change{predicate(op.NoneRequired), noChecks, lost(4)}, false},
		"none_required, dependent, unworked": {[]change{predicate(op.NoneRequired), noChecks, blocked}, true},
	} {
		stay := worked().with(c.changes...)
		assert.Equal(t, c.moves, stay.Sentinel().Move != nil, name)
		assert.NotEmpty(t, stay.Explain(nil), name)
	}
}

func TestTheFirstSentinelRuleThatCanActDoes(t *testing.T) {
	fallback := rule(Rule{Kind: op.RuleSentinel, Predicate: op.AllPassed, Action: op.ActionHold, HoldReason: "look at me"})
	assert.Nil(t, worked().with(fallback).Sentinel().Hold)
	assert.Equal(t, "look at me", worked().with(fallback, fullWIP).Sentinel().Hold.Reason)
	assert.Equal(t, []int64{9}, worked().with(fullWIP).Sentinel().WIPWaits)
}

func TestWorkLooksAbandonedOnlyWhenEveryConditionHolds(t *testing.T) {
	late := after(3 * time.Minute)
	assert.True(t, worked().with(pending, late).Sentinel().Hold.Is(op.CauseAbandoned))
	assert.Equal(t, noon.Add(3*time.Minute), *worked().with(pending, after(time.Minute)).Sentinel().LookAgainAt)

	for name, spared := range map[string]change{
		"detection off":      func(s *Stay) { s.Stage.DetectsAbandonedWork = false },
		"a dependency":       blocked,
		"no lease here":      arrived,
		"still running":      running,
		"no check is unset":  check("tests", op.CheckFailed),
		"auto-advance off":   func(s *Stay) { s.Stage.AutoAdvance = false },
		"too soon after end": after(3*time.Minute - time.Second),
	} {
		assert.Nil(t, worked().with(pending, late, spared).Sentinel().Hold, name)
	}
}

func TestAnAssignmentRuleMintsWhenNothingSuppressesIt(t *testing.T) {
	completed, cancelled := op.ResolutionCompleted, op.ResolutionCancelled
	for name, c := range map[string]struct {
		change change
		mints  bool
	}{
		"an advisory hold":             {held(op.HoldAdvisory), true},
		"a blocking hold":              {held(op.HoldBlocking), false},
		"an unpassed required check":   {requiring, false},
		"an open blocker":              {blocked, false},
		"a cancelled blocker":          {waitsFor(Dependency{Until: op.UntilResolved, Resolution: &cancelled}), true},
		"cancelled, not completed":     {waitsFor(Dependency{Until: op.UntilCompleted, Resolution: &cancelled}), false},
		"a completed blocker":          {waitsFor(Dependency{Until: op.UntilCompleted, Resolution: &completed}), true},
		"blocks from a later stage":    {waitsFor(Dependency{FromWorkflowID: 1, FromPosition: 3}), true},
		"blocks from this stage":       {waitsFor(Dependency{FromWorkflowID: 1, FromPosition: 2}), false},
		"blocks in another workflow":   {waitsFor(Dependency{FromWorkflowID: 5, FromPosition: 3}), false},
		"already minted":               {func(s *Stay) { s.Task.OwedRuleIDs = nil }, false},
		"an archived pool":             {func(s *Stay) { s.Pools[0].Archived = true }, false},
		"a parent rule with no parent": {func(s *Stay) { s.Stage.Rules[1].Target = op.TargetParent }, false},
	} {
		assert.Equal(t, c.mints, len(worked().with(arrived, c.change).Assignments()) == 1, name)
	}
}

func TestRecoveryFromLostLeases(t *testing.T) {
	restart, block := Recovery{Restart: []int64{builders}}, Recovery{Block: []int64{builders}}
	for name, c := range map[string]struct {
		changes []change
		want    Recovery
	}{
		"two losses":                  {[]change{lost(2)}, restart},
		"three losses":                {[]change{lost(3)}, block},
		"three losses and suppressed": {[]change{lost(3), blocked}, block},
		"suppressed":                  {[]change{lost(1), requiring}, Recovery{}},
		"already blocked":             {[]change{lost(4), func(s *Stay) { s.Pools[0].Blocked = true }}, Recovery{}},
		"a day later":                 {[]change{lost(1), after(RecoveryWindow)}, Recovery{}},
		"three losses a day later":    {[]change{lost(3), after(RecoveryWindow)}, Recovery{}},
		"another lease is active":     {[]change{lost(1), func(s *Stay) { s.Pools[0].Active = true }}, Recovery{}},
		"the pool is archived":        {[]change{lost(1), func(s *Stay) { s.Pools[0].Archived = true }}, Recovery{}},
		"the rule no longer applies":  {[]change{lost(1), func(s *Stay) { s.Stage.Rules[1].Scope.Label = "bug" }}, Recovery{}},
	} {
		assert.Equal(t, c.want, worked().with(c.changes...).Recovery(), name)
	}
}

func TestAScopeNeedsAllThatItGives(t *testing.T) {
	task := Task{Type: "bug", Labels: []string{"ui"}, Properties: map[string]string{"risk": "high"}, Parent: op.ParentOpen}
	whole := op.RuleScope{TaskType: "bug", Label: "ui", Properties: map[string]string{"risk": "high"}, ParentState: op.ParentOpen}
	assert.True(t, InScope(whole, task))
	assert.True(t, InScope(op.RuleScope{ParentState: op.ParentAny}, task))
	for _, miss := range []op.RuleScope{
		{TaskType: "chore"}, {Label: "api"}, {ParentState: op.ParentNone}, {ParentState: op.ParentResolved},
		{Properties: map[string]string{"risk": "low"}}, {Properties: map[string]string{"owner": ""}},
	} {
		assert.False(t, InScope(miss, task), "%+v", miss)
	}
}
