package op

import (
	"encoding/json"
	"slices"
	"time"
)

// LeaseState is where a lease is in its life.
type LeaseState string

// A lease is active in the first six states and has ended in the others.
const (
	LeasePending    LeaseState = "pending"
	LeaseDispatched LeaseState = "dispatched"
	LeaseRunning    LeaseState = "running"
	LeasePaused     LeaseState = "paused"
	LeaseDeferred   LeaseState = "deferred"
	LeaseCancelling LeaseState = "cancelling"
	LeaseSucceeded  LeaseState = "succeeded"
	LeaseFailed     LeaseState = "failed"
	LeaseCancelled  LeaseState = "cancelled"
	LeaseKilled     LeaseState = "killed"
	LeaseLost       LeaseState = "lost"
)

var (
	workingStates = []LeaseState{LeaseDispatched, LeaseRunning, LeasePaused, LeaseCancelling}
	endedStates   = []LeaseState{LeaseSucceeded, LeaseFailed, LeaseCancelled, LeaseKilled, LeaseLost}
)

// Values lists the states.
func (LeaseState) Values() []LeaseState {
	return slices.Concat([]LeaseState{LeasePending, LeaseDeferred}, workingStates, endedStates)
}

// Working reports whether a worker has the lease now, so that its lifetime clock runs.
func (s LeaseState) Working() bool { return slices.Contains(workingStates, s) }

// Ended reports whether the state is final.
func (s LeaseState) Ended() bool { return slices.Contains(endedStates, s) }

// SubjectKind is what a lease is for.
type SubjectKind string

// The subjects.
const (
	SubjectTask     SubjectKind = "task"
	SubjectWorkflow SubjectKind = "workflow"
	SubjectSpace    SubjectKind = "space"
)

// Values lists the subjects.
func (SubjectKind) Values() []SubjectKind {
	return []SubjectKind{SubjectTask, SubjectWorkflow, SubjectSpace}
}

// LeaseOrigin is what minted a lease.
type LeaseOrigin string

// The origins.
const (
	OriginStageRule  LeaseOrigin = "stage_rule"
	OriginParentRule LeaseOrigin = "parent_rule"
	OriginAssignment LeaseOrigin = "assignment"
	OriginSchedule   LeaseOrigin = "schedule"
	OriginInbound    LeaseOrigin = "inbound"
)

// Values lists the origins.
func (LeaseOrigin) Values() []LeaseOrigin {
	return []LeaseOrigin{OriginStageRule, OriginParentRule, OriginAssignment, OriginSchedule, OriginInbound}
}

// Lease is one pool's turn at one subject.
type Lease struct {
	ID                 int64           `json:"id" col:"ID"`
	SpaceKey           string          `json:"space_key"`
	State              LeaseState      `json:"state" col:"STATE"`
	PoolID             int64           `json:"pool_id"`
	PoolName           string          `json:"pool_name" col:"POOL"`
	SubjectKind        SubjectKind     `json:"subject_kind" col:"SUBJECT"`
	SubjectID          int64           `json:"subject_id"`
	TaskID             *int64          `json:"task_id"`
	TaskKey            *string         `json:"task_key" col:"TASK"`
	WorkerVersionID    int64           `json:"worker_version_id"`
	Runtime            Runtime         `json:"runtime"`
	Origin             LeaseOrigin     `json:"origin"`
	Attempt            int32           `json:"attempt" doc:"How many times it has been dispatched."`
	VCPUs              float64         `json:"vcpus" doc:"Its whole size, sidecars included."`
	MaxLifetimeSeconds *int32          `json:"max_lifetime_seconds"`
	Progress           *string         `json:"progress" doc:"What its worker last said that it was doing."`
	Details            json.RawMessage `json:"details" doc:"What its worker reported. Null in lists."`
	CreatedAt          time.Time       `json:"created_at" col:"CREATED"`
	DispatchedAt       *time.Time      `json:"dispatched_at"`
	ClaimedAt          *time.Time      `json:"claimed_at"`
	LastHeartbeatAt    *time.Time      `json:"last_heartbeat_at"`
	ExpiresAt          *time.Time      `json:"expires_at"`
	DeferredUntil      *time.Time      `json:"deferred_until"`
	EndedAt            *time.Time      `json:"ended_at"`
	Reason             *string         `json:"reason" col:"REASON" doc:"Why it ended or was deferred."`
}

// LeaseFilter picks leases.
type LeaseFilter struct {
	InSpace
	Page
	State  LeaseState `json:"state,omitempty" doc:"Only leases in this state."`
	Active bool       `json:"active,omitempty" doc:"Only leases that have not ended."`
	TaskID Ref        `json:"task_id,omitempty" doc:"Only leases on this task."`
	PoolID Ref        `json:"pool_id,omitempty" doc:"Only leases of this pool."`
}

// LeaseRef names a lease.
type LeaseRef struct {
	InSpace
	ID int64 `json:"id,omitempty" rule:"own=lease" doc:"The lease's id."`
}

// LeaseCancel cancels a lease.
type LeaseCancel struct {
	LeaseRef
	Hold *bool `json:"hold,omitempty" doc:"Hold the task afterwards, so that no rule takes the work for done. Default true."`
}

// LogQuery reads a lease's log.
type LogQuery struct {
	LeaseRef
	Cursor      string `json:"cursor,omitempty" doc:"Where to go on from: an earlier reply's next_cursor or position."`
	WaitSeconds int32  `json:"wait_seconds,omitempty" rule:"min=0,max=60" doc:"How long to wait if there is nothing new."`
}

// LogPage is a stretch of a lease's log.
type LogPage struct {
	Text       string  `json:"text"`
	NextCursor *string `json:"next_cursor" doc:"Null once the lease has ended and all that is stored has been read."`
	Position   string  `json:"position" doc:"The cursor after this text, for following the log."`
	Complete   bool    `json:"complete" doc:"True when no more text can come."`
}

// Stopped counts what stopping or resuming a space changed.
type Stopped struct {
	Pools  int `json:"pools" doc:"Pools paused or resumed."`
	Leases int `json:"leases" doc:"Leases cancelled."`
}

func leaseRoutes(routes func(string) []Route, verb string) []Route {
	return at(routes, "/leases/:id"+verb, spacePath+"/leases/:id"+verb)
}

// The operations that people use on leases.
var (
	LeasesList = declare[LeaseFilter, List[Lease]](Decl{
		Name: "leases_list", Summary: "List leases, newest first.",
		Effect: Reads, Access: readers, Routes: get(spacePath + "/leases"),
	})
	LeasesGet = declare[LeaseRef, Lease](Decl{
		Name: "leases_get", Summary: "Show a lease.",
		Effect: Reads, Access: readers.via(NounLease, "id"), Routes: leaseRoutes(get, ""),
	})
	LeasesLogs = declare[LogQuery, LogPage](Decl{
		Name: "leases_logs", Summary: "Read what a lease's worker printed.",
		Effect: Reads, Waits: true, Access: readers.via(NounLease, "id"), Routes: leaseRoutes(get, "/logs"),
	})
	LeasesPause = declare[LeaseRef, Lease](Decl{
		Name: "leases_pause", Summary: "Pause a running lease. Its lifetime clock keeps running.",
		Access: writers.via(NounLease, "id"), Routes: leaseRoutes(post, "/pause"),
	})
	LeasesResume = declare[LeaseRef, Lease](Decl{
		Name: "leases_resume", Summary: "Resume a paused lease.",
		Access: writers.via(NounLease, "id"), Routes: leaseRoutes(post, "/resume"),
	})
	LeasesCancel = declare[LeaseCancel, Lease](Decl{
		Name: "leases_cancel", Summary: "Cancel a lease and hold its task.",
		Access: writers.via(NounLease, "id"), Routes: leaseRoutes(post, "/cancel"),
	})
	SpacesStop = declare[InSpace, Stopped](Decl{
		Name: "spaces_stop", Summary: "Pause every pool of a space, cancel its leases and hold their tasks.",
		Access: admins, Routes: post(spacePath + "/stop"),
	})
	SpacesResume = declare[InSpace, Stopped](Decl{
		Name: "spaces_resume", Summary: "Resume the pools that spaces_stop paused. Holds stay until they are cleared.",
		Access: admins, Routes: post(spacePath + "/resume"),
	})
)
