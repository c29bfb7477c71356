package op

// RuleKind is what a stage rule does.
type RuleKind string

// The kinds of stage rule.
const (
	RuleAssignment RuleKind = "assignment"
	RuleCheck      RuleKind = "check"
	RuleSentinel   RuleKind = "sentinel"
	RuleResolution RuleKind = "resolution"
)

// Values lists the kinds.
func (RuleKind) Values() []RuleKind {
	return []RuleKind{RuleAssignment, RuleCheck, RuleSentinel, RuleResolution}
}

// RuleTarget is the task that an assignment rule leases.
type RuleTarget string

// An assignment rule leases the task that entered, or its parent.
const (
	TargetTask   RuleTarget = "task"
	TargetParent RuleTarget = "parent"
)

// Values lists the targets.
func (RuleTarget) Values() []RuleTarget { return []RuleTarget{TargetTask, TargetParent} }

// CheckMode is what a check rule does with its check.
type CheckMode string

// A check rule puts its check back to pending on entry, or gates entry on it.
const (
	CheckCreate  CheckMode = "create"
	CheckRequire CheckMode = "require"
)

// Values lists the modes.
func (CheckMode) Values() []CheckMode { return []CheckMode{CheckCreate, CheckRequire} }

// Predicate is what a sentinel rule asks of the stage's checks.
type Predicate string

// The predicates.
const (
	AllPassed    Predicate = "all_passed"
	AnyFailed    Predicate = "any_failed"
	NoneRequired Predicate = "none_required"
)

// Values lists the predicates.
func (Predicate) Values() []Predicate { return []Predicate{AllPassed, AnyFailed, NoneRequired} }

// RuleAction is what a sentinel or resolution rule does.
type RuleAction string

// Sentinel rules take the first two actions and resolution rules the others.
const (
	ActionTransition RuleAction = "transition"
	ActionHold       RuleAction = "hold"
	ActionResolve    RuleAction = "resolve"
	ActionUnresolve  RuleAction = "unresolve"
)

// Values lists the actions.
func (RuleAction) Values() []RuleAction {
	return []RuleAction{ActionTransition, ActionHold, ActionResolve, ActionUnresolve}
}

// ParentState is a condition on a task's parent.
type ParentState string

// The conditions on a parent.
const (
	ParentAny      ParentState = "any"
	ParentNone     ParentState = "none"
	ParentOpen     ParentState = "open"
	ParentResolved ParentState = "resolved"
)

// Values lists the conditions.
func (ParentState) Values() []ParentState {
	return []ParentState{ParentAny, ParentNone, ParentOpen, ParentResolved}
}

// RuleScope narrows a rule to some tasks. All that it gives must match.
type RuleScope struct {
	TaskType    string            `json:"task_type,omitempty" rule:"null,max=100" doc:"Only tasks of this type."`
	Label       string            `json:"label,omitempty" rule:"null,max=100" doc:"Only tasks with this label."`
	Properties  map[string]string `json:"properties,omitempty" rule:"null,max=100,each=65536" doc:"Only tasks with each of these properties."`
	ParentState ParentState       `json:"parent_state,omitempty" rule:"null" doc:"Only tasks whose parent is in this state."`
}

// CheckState is where a check stands on a task.
type CheckState string

// The states of a check.
const (
	CheckPending CheckState = "pending"
	CheckPassed  CheckState = "passed"
	CheckFailed  CheckState = "failed"
)

// Values lists the states.
func (CheckState) Values() []CheckState { return []CheckState{CheckPending, CheckPassed, CheckFailed} }

// Resolution is how a task was closed.
type Resolution string

// The resolutions.
const (
	ResolutionCompleted Resolution = "completed"
	ResolutionCancelled Resolution = "cancelled"
	ResolutionDuplicate Resolution = "duplicate"
)

// Values lists the resolutions.
func (Resolution) Values() []Resolution {
	return []Resolution{ResolutionCompleted, ResolutionCancelled, ResolutionDuplicate}
}
