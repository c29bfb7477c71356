package rules

import (
	"slices"

	"cadence/api/op"
)

// The codes of findings. Lint also gives AutoAdvanceOff, PausedPool, ArchivedPool and ArchivedStage.
const (
	NoStages               = "no_stages"
	ClosedByWIPLimit       = "wip_limit_zero"
	AllPassedWithoutChecks = "all_passed_without_checks"
	AnyFailedWithoutChecks = "any_failed_without_checks"
	NoneRequiredWithChecks = "none_required_with_checks"
	SentinelAfterResolve   = "sentinel_after_resolve"
	SentinelLoop           = "sentinel_loop"
	CheckNeverCreated      = "required_check_never_created"
	UnguardedStage         = "unguarded_stage"
	CheckNotSettable       = "check_not_settable"
	FailureUnhandled       = "failure_unhandled"
	ParentRuleWithNoParent = "parent_rule_without_parent"
	EmptyPool              = "empty_pool"
	LeaseExceedsCeiling    = "lease_exceeds_ceiling"
	NoLLMToken             = "no_llm_token" //nolint:gosec // A code, not a credential.
	PoolCheckReset         = "pool_check_reset"
	ScopesReachNothing     = "scopes_reach_nothing"
)

// Board is a workflow's configuration, with all else that decides whether its tasks can flow.
type Board struct {
	// Stages are in order, archived ones too.
	Stages []Stage
	// Pools has those that the rules and schedules name, and Checks those that the rules do.
	Pools     map[int64]BoardPool
	Checks    map[string]BoardCheck
	WIPs      []WIP
	Schedules []BoardSchedule
	// Room has the ceilings, with nothing in flight.
	Room Room
}

// BoardCheck says who may set a check.
type BoardCheck struct {
	PeopleOnly bool
	PoolIDs    []int64
}

// Finding is something that will stall or loop a task. StageID is zero if it is about no one stage.
type Finding struct {
	Reason
	StageID int64
}

// Lint says what will stall or loop: the workflow's own findings, then each open stage's.
func (b Board) Lint() []Finding {
	var findings []Finding
	add := func(stageID int64, reasons ...[]Reason) {
		for _, reason := range slices.Concat(reasons...) {
			// Rules that differ only in scope have the same faults.
			if !slices.ContainsFunc(findings, func(f Finding) bool { return f.StageID == stageID && f.Message == reason.Message }) {
				findings = append(findings, Finding{Reason: reason, StageID: stageID})
			}
		}
	}
	add(0, b.lintWorkflow(), b.lintSchedules())
	for _, stage := range b.open() {
		add(stage.ID, b.lintAssignments(stage), b.lintGuards(stage), b.lintCreatedChecks(stage), b.lintSentinels(stage))
	}
	return findings
}

func (b Board) lintWorkflow() (reasons []Reason) {
	open := b.open()
	if len(open) == 0 {
		return []Reason{stuck(NoStages, "the workflow has no stage that a task can enter")}
	}
	hasSentinels := slices.ContainsFunc(open, func(stage Stage) bool { return len(stage.rulesOf(op.RuleSentinel)) > 0 })
	if key := open[0].WorkflowKey; hasSentinels && !open[0].AutoAdvance {
		reasons = append(reasons, stuck(AutoAdvanceOff, "workflow %s has sentinel rules, but auto-advance is off, so none of them acts", key).
			fixedBy(op.WorkflowsUpdate.Name, "id", key, "auto_advance_enabled", "true"))
	}
	for _, wip := range b.WIPs {
		if wip.Limit == 0 {
			reasons = append(reasons, stuck(ClosedByWIPLimit, "WIP constraint %d has a limit of 0, so no task can enter its stages", wip.ID).
				fixedBy(op.WIPConstraintsUpdate.Name, "id", text(wip.ID), "limit", "1"))
		}
	}
	return reasons
}

func (b Board) open() []Stage {
	return slices.DeleteFunc(slices.Clone(b.Stages), func(stage Stage) bool { return stage.Archived })
}

func (b Board) stage(id int64) Stage {
	for _, stage := range b.Stages {
		if stage.ID == id {
			return stage
		}
	}
	return Stage{}
}

func (s Stage) rulesOf(kind op.RuleKind) []Rule {
	return s.rulesWhere(func(rule Rule) bool { return rule.Kind == kind })
}

// rulesMeeting returns the rules of one kind that apply to at least some task in the scope.
func (s Stage) rulesMeeting(scope op.RuleScope, kind op.RuleKind) []Rule {
	return s.rulesWhere(func(rule Rule) bool { return rule.Kind == kind && overlap(rule.Scope, scope) })
}

func (s Stage) rulesWhere(chosen func(Rule) bool) []Rule {
	return slices.DeleteFunc(slices.Clone(s.Rules), func(rule Rule) bool { return !chosen(rule) })
}

// plainest returns the task that has only what the scope asks for. A rule that applies to it
// applies to every task in the scope.
func plainest(scope op.RuleScope) Task {
	return Task{Type: scope.TaskType, Labels: []string{scope.Label}, Properties: scope.Properties, Parent: scope.ParentState}
}

// overlap reports whether one task can be in both scopes. Labels never clash: a task has many.
func overlap(a, b op.RuleScope) bool {
	for key, value := range a.Properties {
		if other, has := b.Properties[key]; has && other != value {
			return false
		}
	}
	anyParent := func(scope op.RuleScope) bool { return scope.ParentState == "" || scope.ParentState == op.ParentAny }
	return (a.TaskType == "" || b.TaskType == "" || a.TaskType == b.TaskType) && (anyParent(a) || anyParent(b) || a.ParentState == b.ParentState)
}
