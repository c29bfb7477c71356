package op

import (
	"encoding/json"
	"time"
)

// Acquire asks an external pool for a lease.
type Acquire struct {
	ByID
	WaitSeconds int32 `json:"wait_seconds,omitempty" rule:"min=0,max=60" doc:"How long to wait for one."`
	Claim       bool  `json:"claim,omitempty" doc:"Claim the lease too, and give its payload."`
}

// Acquired is a dispatched lease with its token. Both are null if there was none.
type Acquired struct {
	Lease   *Lease   `json:"lease"`
	Token   *string  `json:"token"`
	Payload *Payload `json:"payload,omitempty" doc:"Given with claim. The answer to a repeated Idempotency-Key has none: call lease_claim."`
}

// Payload is all that a worker needs to do a lease's work.
type Payload struct {
	Lease                    Lease               `json:"lease"`
	Task                     *Task               `json:"task" doc:"Null at a workflow or space subject."`
	Briefing                 *Briefing           `json:"briefing,omitempty" doc:"What an agent on a task is told about it."`
	Version                  PayloadVersion      `json:"version"`
	Env                      map[string]string   `json:"env" doc:"The version's environment, with credentials resolved."`
	Secrets                  []string            `json:"secrets" doc:"The names in env whose values must not be printed."`
	Debug                    bool                `json:"debug"`
	HeartbeatIntervalSeconds float64             `json:"heartbeat_interval_seconds"`
	ExpiresAt                time.Time           `json:"expires_at" doc:"When the lease will be killed."`
	RemainingSeconds         float64             `json:"remaining_seconds" doc:"The time until expires_at, for a worker whose clock differs."`
	Model                    string              `json:"model,omitempty" doc:"An agent's model."`
	Effort                   string              `json:"effort,omitempty" doc:"An agent's effort, if its version sets one."`
	LLMBaseURL               string              `json:"llm_base_url,omitempty" doc:"The provider's base URL, if its registration sets one."`
	Skills                   []PayloadSkill      `json:"skills,omitzero" doc:"An agent's pinned skills."`
	Questions                []json.RawMessage   `json:"questions,omitzero" doc:"A classifier's questions."`
	Attachments              []PayloadAttachment `json:"attachments,omitzero" doc:"The attachments that a classifier's input names and the task has."`
}

// PayloadVersion is the worker version that a lease runs.
type PayloadVersion struct {
	ID   int64      `json:"id"`
	Kind WorkerKind `json:"kind"`
	VersionSpec
}

// PayloadSkill is one pinned skill version.
type PayloadSkill struct {
	Key         string `json:"key"`
	Description string `json:"description"`
	Content     string `json:"content"`
}

// PayloadAttachment points to an attachment, which the lease's token can fetch.
type PayloadAttachment struct {
	ID          int64  `json:"id"`
	Name        string `json:"name"`
	ContentType string `json:"content_type"`
	Size        int64  `json:"size"`
}

// Control is what a heartbeat tells a worker to do.
type Control string

// A heartbeat answers the first of these that applies.
const (
	ControlCancel   Control = "cancel"
	ControlExpire   Control = "expire"
	ControlPause    Control = "pause"
	ControlContinue Control = "continue"
)

// Values lists the control words.
func (Control) Values() []Control {
	return []Control{ControlCancel, ControlExpire, ControlPause, ControlContinue}
}

// Heartbeat says that a worker is alive.
type Heartbeat struct {
	LeaseRef
	Progress string `json:"progress,omitempty" rule:"scrub,anytype,max=4096" doc:"What the worker is doing, for people."`
}

// HeartbeatReply answers a heartbeat.
type HeartbeatReply struct {
	Control Control `json:"control"`
}

// Deferral gives a lease back for a while.
type Deferral struct {
	LeaseRef
	Seconds int32  `json:"seconds" rule:"required,min=1" doc:"How long to wait before the lease is dispatched again."`
	Reason  string `json:"reason,omitempty" rule:"scrub,max=1048576" doc:"What it is waiting for."`
}

// Outcome is how a worker says that its work went.
type Outcome string

// The outcomes.
const (
	Success Outcome = "success"
	Failure Outcome = "failure"
)

// Values lists the outcomes.
func (Outcome) Values() []Outcome { return []Outcome{Success, Failure} }

// Report ends a lease.
type Report struct {
	LeaseRef
	Outcome Outcome         `json:"outcome,omitempty" doc:"Default success. A failure holds the task for a person."`
	Reason  string          `json:"reason,omitempty" rule:"scrub,max=1048576" doc:"Why, in a sentence."`
	Details json.RawMessage `json:"details,omitempty" rule:"scrub,max=1048576" doc:"Any JSON. A classifier's output is rendered over it."`
}

// LogChunk is the next piece of a worker's output.
type LogChunk struct {
	LeaseRef
	Seq   int32  `json:"seq" rule:"required,min=0" doc:"The chunk's number, from 0 in each dispatch. Sending one again changes nothing."`
	Text  string `json:"text,omitempty" rule:"scrub,max=1048576" doc:"The output."`
	Final bool   `json:"final,omitempty" doc:"No chunk follows this one."`
}

// LogReceipt confirms that a chunk is stored.
type LogReceipt struct {
	Seq int32 `json:"seq"`
}

// ownLease admits only the lease's own token, and lets the handler answer for one that has ended.
var ownLease = Access{Workers: true, EndedWorkers: true}

// The worker protocol.
var (
	PoolsAcquire = declare[Acquire, Acquired](Decl{
		Name: "pools_acquire", Summary: "Take an external pool's next lease, with its token.",
		Effect: Unlocked, Access: Access{Role: RoleAdmin, PoolTokens: true},
		Routes: post(spacePath + "/pools/:id/acquire"),
	})
	LeaseClaim = declare[LeaseRef, Payload](Decl{
		Name: "lease_claim", Summary: "Start work on a lease and get its payload. Claiming again gives the payload again.",
		Access: ownLease, Routes: post("/leases/:id/claim"),
	})
	LeaseHeartbeat = declare[Heartbeat, HeartbeatReply](Decl{
		Name: "lease_heartbeat", Summary: "Say that the worker is alive, and learn whether to go on.",
		Effect: Unlocked, Access: ownLease, Routes: post("/leases/:id/heartbeat"),
	})
	LeaseDefer = declare[Deferral, Lease](Decl{
		Name: "lease_defer", Summary: "Stop work and have the lease dispatched again later.",
		Access: ownLease, Routes: post("/leases/:id/defer"),
	})
	LeaseComplete = declare[Report, Lease](Decl{
		Name: "lease_complete", Summary: "End the lease with a success or a failure. The first report wins.",
		Access: ownLease, Routes: post("/leases/:id/complete"),
	})
	LeaseLog = declare[LogChunk, LogReceipt](Decl{
		Name: "lease_log", Summary: "Append to the lease's log.",
		Effect: Unlocked, Access: ownLease, Routes: post("/leases/:id/log"),
	})
)
