package op

import "time"

// HoldKind says whether a hold stops the task.
type HoldKind string

// A blocking hold stops dispatch and the sentinel; an advisory one is only a note.
const (
	HoldBlocking HoldKind = "blocking"
	HoldAdvisory HoldKind = "advisory"
)

// Values lists the kinds.
func (HoldKind) Values() []HoldKind { return []HoldKind{HoldBlocking, HoldAdvisory} }

// HoldCause is what placed a hold.
type HoldCause string

// The causes.
const (
	CauseManual        HoldCause = "manual"
	CauseLeaseFailed   HoldCause = "lease_failed"
	CauseSpinUpFailed  HoldCause = "spin_up_failed"
	CauseLeaseKilled   HoldCause = "lease_killed"
	CauseCancelled     HoldCause = "lease_cancelled"
	CauseAttempts      HoldCause = "lost_attempts"
	CauseReentry       HoldCause = "reentry_limit"
	CauseAbandoned     HoldCause = "abandoned"
	CauseSentinelError HoldCause = "sentinel_error"
	CauseRule          HoldCause = "hold_rule"
	CauseRunaway       HoldCause = "runaway"
	CauseQuestion      HoldCause = "question"
	CauseBudget        HoldCause = "budget"
	CauseForge         HoldCause = "forge"
)

// Values lists the causes.
func (HoldCause) Values() []HoldCause {
	return []HoldCause{
		CauseManual, CauseLeaseFailed, CauseSpinUpFailed, CauseLeaseKilled, CauseCancelled, CauseAttempts,
		CauseReentry, CauseAbandoned, CauseSentinelError, CauseRule, CauseRunaway, CauseQuestion, CauseBudget, CauseForge,
	}
}

// Hold says that a task is waiting, and why.
type Hold struct {
	Kind   HoldKind  `json:"kind"`
	Reason string    `json:"reason"`
	Locked bool      `json:"locked" doc:"No worker can replace the hold or move the task."`
	Cause  HoldCause `json:"cause"`
	PoolID *int64    `json:"pool_id" doc:"The pool whose lease led to it."`
	By     string    `json:"by"`
	At     time.Time `json:"at"`
}

// Blocks reports whether there is a hold and it is blocking.
func (h *Hold) Blocks() bool { return h != nil && h.Kind == HoldBlocking }

// Is reports whether there is a hold and it has that cause.
func (h *Hold) Is(cause HoldCause) bool { return h != nil && h.Cause == cause }

func (h Hold) String() string { return string(h.Kind) + ": " + h.Reason }

// HoldSet places a hold.
type HoldSet struct {
	TaskRef
	Kind   HoldKind `json:"kind" rule:"required" doc:"A blocking hold stops the task; an advisory one is a note."`
	Reason string   `json:"reason" rule:"required,max=10000" doc:"What the task is waiting for."`
	Locked bool     `json:"locked,omitempty" doc:"Let no worker replace a blocking hold or move the task. People only."`
}

// HoldsClear picks holds to clear together.
type HoldsClear struct {
	InSpace
	PoolID Ref       `json:"pool_id,omitempty" doc:"Holds that this pool's leases led to."`
	Cause  HoldCause `json:"cause,omitempty" doc:"Holds with this cause."`
	Cursor string    `json:"cursor,omitempty" doc:"The next_cursor of the call before."`
}

// HoldsCleared says what a bulk clear did.
type HoldsCleared struct {
	Cleared    int     `json:"cleared"`
	NextCursor *string `json:"next_cursor" doc:"One call clears up to 500 holds. Pass this as cursor for the rest."`
}

// TaskPool names a task and a pool.
type TaskPool struct {
	TaskRef
	PoolID Ref `json:"pool_id" rule:"required" doc:"The pool's id or name."`
}

// The operations that hold a task and get it moving again.
var (
	TasksSetHold = declare[HoldSet, Task](Decl{
		Name: "tasks_set_hold", Summary: "Hold a task, replacing any hold that it has.",
		Access: writersAndWorkers, Routes: post(taskPath + "/set_hold"),
	})
	TasksClearHold = declare[TaskRef, Task](Decl{
		Name: "tasks_clear_hold", Summary: "Clear a task's hold and dispatch it again. A worker can clear only an advisory hold.",
		Access: writersAndWorkers, Routes: post(taskPath + "/clear_hold"),
	})
	TasksClearHolds = declare[HoldsClear, HoldsCleared](Decl{
		Name: "tasks_clear_holds", Summary: "Clear many holds at once, by pool, by cause or by both.",
		Access: writers, Routes: post(spacePath + "/holds/clear"),
	})
	TasksNudge = declare[TaskRef, Task](Decl{
		Name: "tasks_nudge", Summary: "Clear any hold and run the stage's rules again. Lost leases stay counted.",
		Access: writersAndWorkers, Routes: post(taskPath + "/nudge"),
	})
	TasksDispatchPool = declare[TaskPool, Task](Decl{
		Name: "tasks_dispatch_pool", Summary: "Clear any hold and start one pool on the task.",
		Access: writersAndWorkers, Routes: post(taskPath + "/dispatch_pool"),
	})
	TasksDispatchUnblock = declare[TaskPool, Task](Decl{
		Name: "tasks_dispatch_unblock", Summary: "Forget a pool's lost leases on a task, so that it is started again.",
		Access: writers, Routes: post(taskPath + "/dispatch_unblock"),
	})
)
