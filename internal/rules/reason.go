package rules

import (
	"fmt"
	"strconv"

	"cadence/api/op"
)

// The codes of the reasons that a task stands still.
const (
	Working         = "working"
	SavingWork      = "saving_work"
	BlockingHold    = "blocking_hold"
	DependencyOpen  = "dependency"
	RequiredCheck   = "required_check"
	PoolCeiling     = "pool_ceiling"
	SpaceCeiling    = "space_ceiling"
	InstanceCeiling = "instance_ceiling"
	PausedPool      = "paused_pool"
	PausedLease     = "paused_lease"
	Deferred        = "deferred"
	PreviousLease   = "previous_lease"
	NoWorker        = "no_worker"
	ArchivedSpace   = "archived_space"
	ArchivedStage   = "archived_stage"
	ArchivedPool    = "archived_pool"
	ArchivedTask    = "archived"
	Resolved        = "resolved"
	CheckPending    = "check_pending"
	CheckFailed     = "check_failed"
	AutoAdvanceOff  = "auto_advance_off"
	WIPLimit        = "wip_limit"
	PoolBlocked     = "pool_blocked"
	LeaseLost       = "lease_lost"
	NotDispatched   = "not_dispatched"
	NoRule          = "no_rule"
	PullRequest     = "pull_request"
	Due             = "due"
)

// Reason is one thing that keeps a task or a lease where it is.
type Reason struct {
	Code        string
	Message     string
	NeedsPerson bool
	Fix         *op.Action
	// Command is the fix where that is not an operation.
	Command string
}

// passing is a reason that goes away by itself.
func passing(code, format string, args ...any) Reason {
	return Reason{Code: code, Message: fmt.Sprintf(format, args...)}
}

// stuck is a reason that stays until a person acts.
func stuck(code, format string, args ...any) Reason {
	return passing(code, format, args...).needingPerson(true)
}

func (r Reason) needingPerson(needed bool) Reason {
	r.NeedsPerson = needed
	return r
}

// fixedBy names the operation that deals with the reason, and its fields and values in turn.
func (r Reason) fixedBy(operation string, fieldsAndValues ...string) Reason {
	r.Fix = &op.Action{Operation: operation, Args: map[string]string{}}
	for i := 0; i < len(fieldsAndValues); i += 2 {
		r.Fix.Args[fieldsAndValues[i]] = fieldsAndValues[i+1]
	}
	return r
}

func (r Reason) fixedByPassing(task Task, code string) Reason {
	return r.fixedBy(op.CheckResultsSet.Name, "task_id", task.Key, "code", code, "state", string(op.CheckPassed))
}

// fixedByMovingOn takes the task to the next stage or, at the last, closes it.
func (r Reason) fixedByMovingOn(s Stay) Reason {
	if s.NextStageKey == "" {
		return r.fixedBy(op.TasksResolve.Name, "id", s.Task.Key)
	}
	return r.fixedBy(op.TasksTransition.Name, "id", s.Task.Key, "to_stage_id", s.NextStageKey)
}

func text[N int32 | int64](n N) string { return strconv.FormatInt(int64(n), 10) }

func archivedSpace() Reason {
	return stuck(ArchivedSpace, "the space is archived, so nothing is dispatched or advanced in it").fixedBy("spaces_unarchive")
}

func archivedStage(stage Stage) Reason {
	return stuck(ArchivedStage, "stage %s is archived", stage.Key).fixedBy("stages_unarchive", "id", text(stage.ID))
}
