package op

import "time"

// PoolKind is what a pool's workers are.
type PoolKind string

// The kinds of pool.
const (
	AgentPool      PoolKind = "AgentPool"
	RunnerPool     PoolKind = "RunnerPool"
	ClassifierPool PoolKind = "ClassifierPool"
)

// Values lists the kinds.
func (PoolKind) Values() []PoolKind { return []PoolKind{AgentPool, RunnerPool, ClassifierPool} }

// PoolKind returns the kind of pool that runs this kind of worker.
func (k WorkerKind) PoolKind() PoolKind { return PoolKind(k + "Pool") }

// MaxQueuedCount is where counting a pool's queue stops, so that a backlog does not slow its view.
const MaxQueuedCount = 1000

// Pool pins one worker version and leases tasks to it.
type Pool struct {
	ID                 int64        `json:"id" col:"ID"`
	Name               string       `json:"name" col:"NAME"`
	Kind               PoolKind     `json:"kind" col:"KIND"`
	Runtime            Runtime      `json:"runtime" col:"RUNTIME"`
	Worker             Named        `json:"worker" col:"WORKER"`
	WorkerVersionID    int64        `json:"worker_version_id"`
	VersionNumber      int32        `json:"version_number" col:"VERSION"`
	Size               int32        `json:"size" col:"SIZE"`
	InUse              int64        `json:"in_use" col:"IN USE" doc:"How many of its slots are taken."`
	Queued             int64        `json:"queued" col:"QUEUED" doc:"Its pending leases, counted up to 1,000."`
	Paused             bool         `json:"paused" col:"PAUSED"`
	Debug              bool         `json:"debug"`
	MaxLifetimeSeconds *int32       `json:"max_lifetime_seconds"`
	LeaseScopes        []LeaseScope `json:"lease_scopes"`
	RequiresCheck      *string      `json:"requires_check"`
	WaitForLLMToken    bool         `json:"wait_for_llm_token"`
	LeaseBudgetUSD     *float64     `json:"lease_budget_usd"`
	CreatedAt          time.Time    `json:"created_at"`
	ArchivedAt         *time.Time   `json:"archived_at"`
}

// ForWorkers is all that a lease's token is told of a pool. Its kind and runtime stay, since neither can be empty.
func (p Pool) ForWorkers() Pool {
	return Pool{ID: p.ID, Name: p.Name, Kind: p.Kind, Runtime: p.Runtime}
}

// PoolSettings are what a pool can be given at its creation, and later.
type PoolSettings struct {
	Name               *string           `json:"name,omitempty" rule:"format=line,min=1,max=100" doc:"Unique in the space. At first its worker's key, made unique."`
	Debug              *bool             `json:"debug,omitempty" doc:"Keep a failed worker's container for an hour, and make its log verbose."`
	MaxLifetimeSeconds Nullable[int32]   `json:"max_lifetime_seconds,omitzero" rule:"min=1" doc:"How long a lease may run. Unset means the space's default, else four hours for an agent and 30 minutes for the others."`
	LeaseScopes        *[]LeaseScope     `json:"lease_scopes,omitempty" rule:"min=1,max=5" doc:"The tasks that a lease's token reaches. Default task."`
	RequiresCheck      Nullable[Ref]     `json:"requires_check,omitzero" doc:"The code of a check that a task must have passed before this pool works it."`
	WaitForLLMToken    *bool             `json:"wait_for_llm_token,omitempty" doc:"While its vendor's tokens are rate limited or over a limit that resets, keep leases queued instead of failing them."`
	LeaseBudgetUSD     Nullable[float64] `json:"lease_budget_usd,omitzero" rule:"min=0,max=1000000" doc:"The most dollars that one lease may spend. Unset means no budget."`
}

// PoolCreate makes a pool.
type PoolCreate struct {
	InSpace
	// Kind is plain text, because a wrong one has a refusal code of its own.
	Kind            string  `json:"kind,omitempty" rule:"rest,max=100" doc:"AgentPool, RunnerPool or ClassifierPool, to match the version."`
	Size            int32   `json:"size" rule:"required,min=0,max=100000" doc:"The most leases that it runs at once."`
	WorkerVersionID int64   `json:"worker_version_id" rule:"required" doc:"The ready worker version to pin."`
	Runtime         Runtime `json:"runtime,omitempty" doc:"Whether the server starts its workers (container, the default) or they ask for work. This never changes."`
	PoolSettings
}

// PoolUpdate edits a pool.
type PoolUpdate struct {
	ByID
	Size            *int32 `json:"size,omitempty" rule:"min=0,max=100000" doc:"The most leases that it runs at once."`
	WorkerVersionID *int64 `json:"worker_version_id,omitempty" doc:"A ready worker version of the pool's kind, for leases created from now on."`
	Paused          *bool  `json:"paused,omitempty" doc:"A paused pool queues leases and starts none."`
	PoolSettings
}

// PoolRepin moves a pool to another version.
type PoolRepin struct {
	ByID
	WorkerVersionID int64 `json:"worker_version_id" rule:"required" doc:"A ready worker version of the pool's kind."`
}

// PoolFilter picks pools.
type PoolFilter struct {
	InSpace
	Page
	Archived bool `json:"archived,omitempty" doc:"Archived pools, which are otherwise left out."`
}

const poolPath = spacePath + "/pools/:id"

// A pool's vendor is its version's, so one that is sent has nothing to set.
var poolVendor = []string{"llm_vendor"}

// The operations on pools.
var (
	PoolsCreate = declare[PoolCreate, Pool](Decl{
		Name: "pools_create", Summary: "Create a pool that leases tasks to one worker version.",
		Access: admins, Ignored: poolVendor,
		Routes: []Route{{Method: "POST", Path: spacePath + "/pools", Created: true, Requires: []string{"kind"}}},
	})
	PoolsGet = declare[ByID, Pool](Decl{
		Name: "pools_get", Summary: "Show a pool, with how busy it is.",
		Effect: Reads, Access: readers, Routes: get(poolPath),
	})
	PoolsList = declare[PoolFilter, List[Pool]](Decl{
		Name: "pools_list", Summary: "List the space's pools. A lease's token gets only id, name, kind and runtime filled in.",
		Effect: Reads, Access: readersAndWorkers, Routes: get(spacePath + "/pools"),
	})
	PoolsUpdate = declare[PoolUpdate, Pool](Decl{
		Name: "pools_update", Summary: "Resize, repin, pause or configure a pool.",
		Access: admins, Ignored: poolVendor,
		Routes: []Route{
			{Method: "PATCH", Path: poolPath, Only: []string{"size", "worker_version_id"}},
			{Method: "PATCH", Path: poolPath + "/settings", Only: []string{
				"name", "paused", "debug", "max_lifetime_seconds", "lease_scopes", "requires_check", "wait_for_llm_token", "lease_budget_usd",
			}},
		},
	})
	PoolsRepin = declare[PoolRepin, Pool](Decl{
		Name: "pools_repin", Summary: "Pin a pool to another version. Leases that exist keep the version that they have.",
		Access: admins, Routes: post(poolPath + "/repin"),
	})
	PoolsArchive = declare[ByID, Pool](Decl{
		Name: "pools_archive", Summary: "Retire a pool that has no active lease, keeping its history.",
		Access: admins, Routes: post(poolPath + "/archive"),
	})
	PoolsUnarchive = declare[ByID, Pool](Decl{
		Name: "pools_unarchive", Summary: "Put an archived pool back to work.",
		Access: admins, Routes: post(poolPath + "/unarchive"),
	})
	PoolsDelete = declare[ByID, Deleted](Decl{
		Name: "pools_delete", Summary: "Delete a pool that never had a lease.",
		Access: admins, Routes: remove(poolPath),
	})
)
