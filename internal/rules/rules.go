// Package rules holds Cadence's decisions as pure functions from a snapshot to a verdict with its
// reasons. The engine applies the verdicts and tasks_explain prints the reasons, so an explanation
// cannot disagree with what happens.
package rules

import (
	"slices"

	"cadence/api/op"
)

// Task is what the rules know of a task.
type Task struct {
	Key        string
	Type       string
	Labels     []string
	Properties map[string]string
	// Parent is none, open or resolved.
	Parent op.ParentState
	Hold   *op.Hold
	Checks map[string]op.CheckState
	// Dependencies are all of the task's, cleared or not.
	Dependencies []Dependency
	Archived     bool
	// ResolvedHere is true if it was resolved since it entered its stage, and ResolvedByHand if no
	// rule did that.
	ResolvedHere, ResolvedByHand bool
	// OwedRuleIDs are the assignment rules that have yet to mint in this stay.
	OwedRuleIDs []int64
}

// Stage is a stage with its rules, in position order.
type Stage struct {
	ID, WorkflowID       int64
	Key, WorkflowKey     string
	Position             int32
	Archived             bool
	AutoAdvance          bool
	DetectsAbandonedWork bool
	HasRepository        bool
	ReentryLimit         int32
	Rules                []Rule
}

// Rule is a stage rule. Each kind fills its own fields.
type Rule struct {
	ID         int64
	Kind       op.RuleKind
	Scope      op.RuleScope
	PoolID     int64
	Target     op.RuleTarget
	CheckCode  string
	Mode       op.CheckMode
	Predicate  op.Predicate
	Action     op.RuleAction
	ToStageID  int64
	HoldReason string
	Resolution op.Resolution
}

// InScope reports whether the task matches all that the scope gives.
func InScope(scope op.RuleScope, task Task) bool {
	for key, want := range scope.Properties {
		if got, has := task.Properties[key]; !has || got != want {
			return false
		}
	}
	return (scope.TaskType == "" || scope.TaskType == task.Type) &&
		(scope.Label == "" || slices.Contains(task.Labels, scope.Label)) &&
		(scope.ParentState == "" || scope.ParentState == op.ParentAny || scope.ParentState == task.Parent)
}

// RulesFor returns the stage's rules of one kind that apply to the task.
func (s Stage) RulesFor(task Task, kind op.RuleKind) []Rule {
	var applying []Rule
	for _, rule := range s.Rules {
		if rule.Kind == kind && InScope(rule.Scope, task) {
			applying = append(applying, rule)
		}
	}
	return applying
}

// ChecksFor returns the codes that the stage's check rules of those modes name for the task.
func (s Stage) ChecksFor(task Task, modes ...op.CheckMode) []string {
	var codes []string
	for _, rule := range s.RulesFor(task, op.RuleCheck) {
		if slices.Contains(modes, rule.Mode) && !slices.Contains(codes, rule.CheckCode) {
			codes = append(codes, rule.CheckCode)
		}
	}
	return codes
}

// Check returns a check's state. A missing result counts as pending.
func (t Task) Check(code string) op.CheckState {
	if state, set := t.Checks[code]; set {
		return state
	}
	return op.CheckPending
}
