package op

import "time"

// EntryKind is what a timeline entry records.
type EntryKind string

// The kinds of timeline entry.
const (
	TaskCreated       EntryKind = "task_created"
	TaskUpdated       EntryKind = "task_updated"
	TaskTransitioned  EntryKind = "task_transitioned"
	TaskTransferred   EntryKind = "task_transferred"
	TaskAssigned      EntryKind = "task_assigned"
	TaskResolved      EntryKind = "task_resolved"
	TaskUnresolved    EntryKind = "task_unresolved"
	TaskArchived      EntryKind = "task_archived"
	TaskUnarchived    EntryKind = "task_unarchived"
	TaskNudged        EntryKind = "task_nudged"
	HoldPlaced        EntryKind = "hold_set"
	HoldCleared       EntryKind = "hold_cleared"
	CheckSet          EntryKind = "check_result_set"
	CommentAdded      EntryKind = "comment_created"
	AttachmentAdded   EntryKind = "attachment_created"
	DependencyAdded   EntryKind = "dependency_created"
	DependencyRemoved EntryKind = "dependency_deleted"
	PoolUnblocked     EntryKind = "dispatch_unblocked"
	SentinelErrored   EntryKind = "sentinel_error"
	SpinUpFailed      EntryKind = "worker_spin_up_failed"
	OutcomeApplied    EntryKind = "classifier_outcome_applied"
	LeaseCreated      EntryKind = "lease_created"
	LeaseResumed      EntryKind = "lease_resumed"

	WaitingOnCeiling       EntryKind = "dispatch_waiting_on_ceiling"
	WaitingOnPausedPool    EntryKind = "dispatch_waiting_on_paused_pool"
	WaitingOnArchivedSpace EntryKind = "dispatch_waiting_on_archived_space"
	WaitingOnPreviousLease EntryKind = "dispatch_waiting_on_previous_lease"
	WaitingOnWorker        EntryKind = "dispatch_waiting_on_worker"
)

// Entry is the kind that records a lease's arrival at this state, such as lease_failed.
func (s LeaseState) Entry() EntryKind { return EntryKind("lease_" + s) }

// Entry is one thing that happened to a task.
type Entry struct {
	ID   int64     `json:"id"`
	At   time.Time `json:"at" col:"AT"`
	By   string    `json:"by" col:"BY" doc:"user:<id>, pool:<id> or system."`
	Kind EntryKind `json:"kind" col:"KIND"`
	Data EntryData `json:"data" col:"WHAT"`
}

// EntryData holds an entry's particulars. Each kind fills the fields that it has.
type EntryData struct {
	Summary       string     `json:"summary" doc:"The entry in a sentence."`
	LeaseID       int64      `json:"lease_id,omitempty"`
	PoolID        int64      `json:"pool_id,omitempty"`
	Pool          string     `json:"pool,omitempty"`
	RuleID        int64      `json:"rule_id,omitempty"`
	FromStageID   int64      `json:"from_stage_id,omitempty"`
	From          string     `json:"from,omitempty"`
	ToStageID     int64      `json:"to_stage_id,omitempty"`
	To            string     `json:"to,omitempty"`
	Forced        bool       `json:"forced,omitempty"`
	Reason        string     `json:"reason,omitempty"`
	HoldKind      HoldKind   `json:"kind,omitempty"`
	Cause         HoldCause  `json:"cause,omitempty"`
	Code          string     `json:"code,omitempty"`
	State         CheckState `json:"state,omitempty"`
	Resolution    Resolution `json:"resolution,omitempty"`
	Assignee      string     `json:"assignee,omitempty"`
	Ref           string     `json:"ref,omitempty"`
	Commit        string     `json:"commit,omitempty"`
	BlockerID     int64      `json:"blocker_id,omitempty"`
	Fields        []string   `json:"fields,omitzero"`
	Properties    []string   `json:"properties,omitzero"`
	Checks        []string   `json:"checks,omitzero"`
	Ceiling       string     `json:"ceiling,omitempty" doc:"pool, space or instance."`
	Limit         *int32     `json:"limit,omitempty"`
	LimitVCPUs    *float64   `json:"limit_vcpus,omitempty"`
	NeededVCPUs   *float64   `json:"needed_vcpus,omitempty"`
	InFlightVCPUs *float64   `json:"in_flight_vcpus,omitempty"`
}

func (d EntryData) String() string { return d.Summary }

// TimelineQuery reads a task's timeline.
type TimelineQuery struct {
	TaskRef
	Page
	Order
}

// Reason is one thing that keeps a task where it is.
type Reason struct {
	Code        string  `json:"code" col:"REASON"`
	NeedsPerson bool    `json:"needs_person" col:"NEEDS A PERSON" doc:"It will not pass by itself."`
	Message     string  `json:"message" col:"WHY"`
	Fix         *string `json:"fix" col:"FIX" doc:"The command that deals with it."`
	Action      *Action `json:"action" doc:"The same fix, for a program to call."`
}

// Action is a call of an operation in the task's space.
type Action struct {
	Operation string `json:"operation"`
	// Args are the operation's input fields, spelled as on a command line.
	Args map[string]string `json:"args"`
}

// Explanation answers "why is this task not moving?".
type Explanation struct {
	Reasons []Reason `json:"reasons"`
}

// The operations that tell a task's story.
var (
	TasksTimeline = declare[TimelineQuery, List[Entry]](Decl{
		Name: "tasks_timeline", Summary: "List what has happened to a task, oldest first.",
		Effect: Reads, Access: readersAndWorkers, Routes: get(taskPath + "/timeline"),
	})
	TasksExplain = declare[TaskRef, Explanation](Decl{
		Name: "tasks_explain", Summary: "Say why a task is not moving, whether a person is needed, and what fixes it.",
		Effect: Reads, Access: readersAndWorkers, Routes: get(taskPath + "/explain"),
	})
)
