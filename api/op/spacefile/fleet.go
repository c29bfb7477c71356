package spacefile

import "cadence/api/op"

// Pool is a pool, pinned to its worker as the file describes it.
type Pool struct {
	Worker             string          `json:"worker" rule:"required" doc:"The key of the worker that it runs."`
	Size               int32           `json:"size" doc:"The most leases that it runs at once. Default 1."`
	Runtime            op.Runtime      `json:"runtime" doc:"Whether the server starts its workers (container, the default) or they ask for work. This never changes."`
	MaxLifetimeSeconds *int32          `json:"max_lifetime_seconds" doc:"How long a lease may run."`
	LeaseScopes        []op.LeaseScope `json:"lease_scopes" doc:"The tasks that a lease's token reaches. Default task."`
	RequiresCheck      *string         `json:"requires_check" doc:"A check that a task must have passed before this pool works it."`
	LeaseBudgetUSD     *float64        `json:"lease_budget_usd" doc:"The most dollars that one lease may spend."`
	WaitForLLMToken    bool            `json:"wait_for_llm_token" doc:"While its vendor's tokens are rate limited, keep leases queued instead of failing them."`
	Debug              bool            `json:"debug" doc:"Keep a failed worker's container for an hour, and make its log verbose."`
	Paused             *bool           `json:"paused" doc:"A paused pool starts no lease. Left out, the pool stays as it is."`
	Archived           bool            `json:"archived" doc:"Retire it, keeping its history."`
}

func (p *Pool) preset(string) {
	p.Size, p.Runtime, p.LeaseScopes = 1, op.RuntimeContainer, []op.LeaseScope{op.ScopeTask}
}

// Worker is a worker with its current version.
type Worker struct {
	Kind        op.WorkerKind `json:"kind" rule:"required" doc:"What it is. This never changes."`
	Name        string        `json:"name" doc:"What people call it. Default: its key."`
	Description string        `json:"description" doc:"What it is for."`
	Version
}

// Version is what a worker runs.
type Version struct {
	Image            string              `json:"image" doc:"The name of its image. Default: the instance's default image."`
	Size             op.Size             `json:"size" doc:"Default 1 vCPU and 2Gi."`
	Env              Map[Variable]       `json:"env" doc:"Environment variables: text, or {credential: name}."`
	Services         Map[Service]        `json:"services" doc:"Sidecar containers, by host name."`
	LLMVendor        *string             `json:"llm_vendor" doc:"Who sells an agent's model."`
	Model            *string             `json:"model" doc:"One of that vendor's models."`
	Effort           *string             `json:"effort" doc:"One of that model's efforts."`
	Skills           []string            `json:"skills" doc:"The keys of the skills that an agent carries."`
	MCPServers       []op.MCPServer      `json:"mcp_servers" doc:"MCP servers that an agent gets beside Cadence's own."`
	SystemPromptMode *op.PromptMode      `json:"system_prompt_mode" doc:"Whether system_prompt replaces the agent's own or, by default, is appended."`
	SystemPrompt     *string             `json:"system_prompt" doc:"An agent's standing instructions."`
	InitialPrompt    *string             `json:"initial_prompt" doc:"What an agent is asked to do."`
	Hooks            op.Hooks            `json:"hooks" doc:"Shell text to run before, as and after the work."`
	Command          *string             `json:"command" doc:"A runner's work, as shell text."`
	Input            op.ClassifierInput  `json:"input" doc:"The attachments and questions that a classifier is handed."`
	Output           op.ClassifierOutput `json:"output" doc:"How a classifier's result sets the task's checks and properties."`
}

func (w *Worker) preset(key string) { w.Name, w.Size = key, op.Size{CPU: 1, Memory: "2Gi"} }

// Variable is the value of an environment variable.
type Variable struct {
	Value      string `json:"value" doc:"The value itself."`
	Credential string `json:"credential" doc:"The name of the credential that holds it."`
}

func (Variable) short() {}

// Service is a sidecar container.
type Service struct {
	Image   string        `json:"image" rule:"required" doc:"The name of its image."`
	Command string        `json:"command" doc:"Shell text to run in place of the image's own command."`
	Env     Map[Variable] `json:"env" doc:"Environment variables: text, or {credential: name}."`
	Size    op.Size       `json:"size" doc:"Default 0.5 vCPU and 512Mi."`
}

func (s *Service) preset(string) { s.Size = op.Size{CPU: 0.5, Memory: "512Mi"} }

// Skill is a skill with its current version.
type Skill struct {
	Name        string `json:"name" doc:"What people call it. Default: its key."`
	Description string `json:"description" doc:"When an agent should use it."`
	Deprecated  bool   `json:"deprecated" doc:"Marks it as one to move away from."`
	Content     string `json:"content" doc:"The instructions, in Markdown."`
}

func (s *Skill) preset(key string) { s.Name = key }

// Image is a container image.
type Image struct {
	Ref         string `json:"ref" rule:"required" doc:"Where it is pulled from, by tag or by digest."`
	Description string `json:"description" doc:"What it is for."`
	Deprecated  bool   `json:"deprecated" doc:"Marks it as one to move away from."`
}

func (Image) short() {}
