package op

import "time"

// VersionLife is what worker versions and skill versions have in common.
type VersionLife struct {
	Number       int32        `json:"number" col:"NUMBER" doc:"Counts from 1 for each worker or skill."`
	State        VersionState `json:"state" col:"STATE"`
	ForkedFromID *int64       `json:"forked_from_id"`
	CreatedAt    time.Time    `json:"created_at"`
	PublishedAt  *time.Time   `json:"published_at"`
}

// WorkerVersion is one runnable configuration of a worker.
type WorkerVersion struct {
	ID        int64      `json:"id" col:"ID"`
	WorkerID  int64      `json:"worker_id"`
	WorkerKey string     `json:"worker_key" col:"WORKER"`
	Kind      WorkerKind `json:"kind" col:"KIND"`
	VersionLife
	VersionSpec
}

// VersionFields set what a draft declares. Each that is given replaces the draft's as a whole.
type VersionFields struct {
	ImageID          Nullable[Ref]        `json:"image_id,omitzero" doc:"The image's id, name or ref. Unset means the instance's default image."`
	Env              *[]EnvVar            `json:"env,omitempty" rule:"max=200" doc:"The work's environment variables."`
	Size             *Size                `json:"size,omitempty" doc:"Default 1 vCPU and 2Gi."`
	Services         *[]Service           `json:"services,omitempty" rule:"max=20" doc:"Sidecar containers."`
	Hooks            *Hooks               `json:"hooks,omitempty" doc:"Shell text to run before, as and after the work."`
	Command          Nullable[string]     `json:"command,omitzero" rule:"max=1048576" doc:"A runner's work, as shell text."`
	InitialPrompt    Nullable[string]     `json:"initial_prompt,omitzero" rule:"max=1048576" doc:"What an agent is asked to do."`
	SystemPrompt     Nullable[string]     `json:"system_prompt,omitzero" rule:"max=1048576" doc:"An agent's standing instructions."`
	SystemPromptMode Nullable[PromptMode] `json:"system_prompt_mode,omitzero" doc:"Whether system_prompt replaces the agent's own or, by default, is appended."`
	LLMVendor        Nullable[string]     `json:"llm_vendor,omitzero" rule:"max=200" doc:"Who sells an agent's model. See llm_models_list."`
	Model            Nullable[string]     `json:"model,omitzero" rule:"max=200" doc:"One of that vendor's models."`
	Effort           Nullable[string]     `json:"effort,omitzero" rule:"max=200" doc:"One of that model's efforts. Null or empty means the model's default."`
	MCPServers       *[]MCPServer         `json:"mcp_servers,omitempty" rule:"max=50" doc:"MCP servers that an agent gets beside Cadence's own."`
	SkillVersionIDs  *[]int64             `json:"skill_version_ids,omitempty" rule:"max=100" doc:"The ready skill versions that an agent carries."`
	Input            *ClassifierInput     `json:"input,omitempty" doc:"The attachments and questions that a classifier is handed."`
	Output           *ClassifierOutput    `json:"output,omitempty" doc:"How a classifier's result sets the task's checks and properties."`

	// ForeignUnpermitted refuses a field of another kind of worker as an unpermitted field. Without
	// it, a new draft drops such a field and an edit refuses its value.
	ForeignUnpermitted bool `json:"-"`
}

func (f *VersionFields) forbidForeign() { f.ForeignUnpermitted = true }

// forbiddingForeign sets VersionFields.ForeignUnpermitted on routes.
func forbiddingForeign(routes []Route) []Route {
	for i := range routes {
		routes[i].Preset = func(in any) { in.(interface{ forbidForeign() }).forbidForeign() }
	}
	return routes
}

// VersionCreate starts a draft from scratch.
type VersionCreate struct {
	InSpace
	WorkerID Ref `json:"worker_id" rule:"required" doc:"The worker's id or key."`
	VersionFields
}

// VersionRef names a worker version. Its id is enough.
type VersionRef struct {
	InSpace
	WorkerID Ref   `json:"worker_id,omitempty" doc:"If given, the worker that the version must belong to."`
	ID       int64 `json:"id" rule:"required,min=1" doc:"The worker version's id."`
}

// VersionEdit changes a draft, or the copy that a fork makes.
type VersionEdit struct {
	VersionRef
	VersionFields
}

// VersionFilter picks worker versions.
type VersionFilter struct {
	InSpace
	Page
	WorkerID Ref          `json:"worker_id,omitempty" doc:"Only this worker's versions."`
	State    VersionState `json:"state,omitempty" doc:"Only versions in this state."`
}

const (
	versionsPath = spacePath + "/workers/:worker_id/versions"
	versionPath  = versionsPath + "/:id"
	flatVersions = spacePath + "/worker_versions"
	flatVersion  = flatVersions + "/:id"
)

var versionAdmins = admins.via(NounWorkerVersion, "id")

// The operations on worker versions.
var (
	WorkerVersionsCreateDraft = declare[VersionCreate, WorkerVersion](Decl{
		Name: "worker_versions_create_draft", Summary: "Start a draft version of a worker.",
		Access: admins, Routes: forbiddingForeign(at(create, versionsPath, flatVersions)),
	})
	WorkerVersionsUpdateDraft = declare[VersionEdit, WorkerVersion](Decl{
		Name: "worker_versions_update_draft", Summary: "Edit a draft worker version.",
		Access: versionAdmins, Routes: forbiddingForeign(at(patch, versionPath, flatVersion)),
	})
	WorkerVersionsPublish = declare[VersionRef, WorkerVersion](Decl{
		Name: "worker_versions_publish", Summary: "Freeze a draft worker version, so that a pool can pin it.",
		Access: versionAdmins, Routes: at(post, versionPath+"/publish", flatVersion+"/publish"),
	})
	WorkerVersionsFork = declare[VersionEdit, WorkerVersion](Decl{
		Name: "worker_versions_fork", Summary: "Copy a worker version into a new draft, with any changes that are given.",
		Access: versionAdmins, Routes: forbiddingForeign(at(create, versionPath+"/fork", flatVersion+"/fork")),
	})
	WorkerVersionsArchive = declare[VersionRef, WorkerVersion](Decl{
		Name: "worker_versions_archive", Summary: "Retire a ready worker version that no pool pins and no active lease runs.",
		Access: versionAdmins, Routes: at(post, "/worker_versions/:id/archive", versionPath+"/archive", flatVersion+"/archive"),
	})
	WorkerVersionsDiscard = declare[VersionRef, Deleted](Decl{
		Name: "worker_versions_discard", Summary: "Delete a draft worker version.",
		Access: versionAdmins, Routes: at(remove, "/worker_versions/:id", versionPath, flatVersion),
	})
	WorkerVersionsGet = declare[VersionRef, WorkerVersion](Decl{
		Name: "worker_versions_get", Summary: "Show a worker version.",
		Effect: Reads, Access: readers.via(NounWorkerVersion, "id"), Routes: at(get, versionPath, flatVersion),
	})
	WorkerVersionsList = declare[VersionFilter, List[WorkerVersion]](Decl{
		Name: "worker_versions_list", Summary: "List worker versions, newest first.",
		Effect: Reads, Access: readers, Routes: at(get, versionsPath, flatVersions),
	})
)
