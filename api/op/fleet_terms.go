package op

import (
	"encoding/json"
	"errors"
	"math"
	"regexp"
	"strconv"
	"sync"
)

// WorkerKind is what a worker is.
type WorkerKind string

// The kinds of worker.
const (
	Agent      WorkerKind = "Agent"
	Runner     WorkerKind = "Runner"
	Classifier WorkerKind = "Classifier"
)

// Values lists the kinds.
func (WorkerKind) Values() []WorkerKind { return []WorkerKind{Agent, Runner, Classifier} }

// VersionState is where a worker version or a skill version is in its life.
type VersionState string

// A version is built as a draft, frozen when published, and archived when nothing uses it.
const (
	VersionDraft    VersionState = "draft"
	VersionReady    VersionState = "ready"
	VersionArchived VersionState = "archived"
)

// Values lists the states.
func (VersionState) Values() []VersionState {
	return []VersionState{VersionDraft, VersionReady, VersionArchived}
}

// Runtime is where a pool's workers run.
type Runtime string

// The server starts a container pool's workers; an external pool's workers ask for leases.
const (
	RuntimeContainer Runtime = "container"
	RuntimeExternal  Runtime = "external"
)

// Values lists the runtimes.
func (Runtime) Values() []Runtime { return []Runtime{RuntimeContainer, RuntimeExternal} }

// LeaseScope is a set of tasks that a lease's token reaches.
type LeaseScope string

// The scopes.
const (
	ScopeTask         LeaseScope = "task"
	ScopeParent       LeaseScope = "parent"
	ScopeDependencies LeaseScope = "dependencies"
	ScopeWorkflow     LeaseScope = "workflow"
	ScopeSpace        LeaseScope = "space"
)

// Values lists the scopes.
func (LeaseScope) Values() []LeaseScope {
	return []LeaseScope{ScopeTask, ScopeParent, ScopeDependencies, ScopeWorkflow, ScopeSpace}
}

// EnvSource is where an environment variable's value comes from.
type EnvSource string

// The sources.
const (
	EnvLiteral    EnvSource = "literal"
	EnvCredential EnvSource = "credential"
)

// Values lists the sources.
func (EnvSource) Values() []EnvSource { return []EnvSource{EnvLiteral, EnvCredential} }

// EnvVar declares one environment variable of a worker or a sidecar.
type EnvVar struct {
	Name       string    `json:"name" rule:"required,format=env_name,max=200" doc:"The variable's name."`
	Source     EnvSource `json:"source" rule:"required" doc:"Where its value comes from."`
	Value      string    `json:"value,omitempty" rule:"max=65536" doc:"A literal's value."`
	Credential string    `json:"credential,omitempty" rule:"max=200" doc:"The name of a live credential."`
}

// Size is what a container may use.
type Size struct {
	CPU    float64 `json:"cpu,omitempty" rule:"min=0.01,max=1024" doc:"vCPU; fractions are allowed."`
	Memory string  `json:"memory,omitempty" doc:"Memory, such as 512Mi or 2Gi."`
}

// Millicpus returns the size's vCPU in thousandths.
func (s Size) Millicpus() int64 { return int64(math.Round(s.CPU * 1000)) }

var (
	memoryText  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d+(?:\.\d+)?)([KMGT]i?)$`) })
	memoryUnits = map[string]float64{
		"K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40,
	}
)

// MemoryBytes reads the size's memory. The least is what Docker will start a container with.
func (s Size) MemoryBytes() (int64, error) {
	const least, most = 6 << 20, 64 << 40
	if parts := memoryText().FindStringSubmatch(s.Memory); parts != nil {
		amount, err := strconv.ParseFloat(parts[1], 64)
		if bytes := amount * memoryUnits[parts[2]]; err == nil && bytes >= least && bytes <= most {
			return int64(bytes), nil
		}
	}
	return 0, errors.New("memory must be an amount from 6Mi to 64Ti, such as 512Mi or 2Gi")
}

// Service is a sidecar container, which the worker reaches by name.
type Service struct {
	Name    string   `json:"name" rule:"required,format=key,max=63" doc:"Its host name."`
	ImageID Ref      `json:"image_id" rule:"required" doc:"The image that it runs."`
	Command string   `json:"command,omitempty" rule:"null,max=65536" doc:"Shell text to run in place of the image's own command."`
	Env     []EnvVar `json:"env,omitempty" rule:"null,max=200" doc:"Its environment."`
	Size    Size     `json:"size,omitzero" doc:"Default 0.5 vCPU and 512Mi."`
}

// Hooks are shell texts that the supervisor runs around, or as, the work.
type Hooks struct {
	Up   string `json:"up,omitempty" rule:"null,max=1048576" doc:"Runs before the work."`
	Run  string `json:"run,omitempty" rule:"null,max=1048576" doc:"Runs as the work, in place of the command or the built-in harness."`
	Down string `json:"down,omitempty" rule:"null,max=1048576" doc:"Runs after the work, however it ended."`
}

// PromptMode says how an agent's system prompt meets its CLI's own.
type PromptMode string

// The modes.
const (
	PromptReplace PromptMode = "replace"
	PromptAppend  PromptMode = "append"
)

// Values lists the modes.
func (PromptMode) Values() []PromptMode { return []PromptMode{PromptReplace, PromptAppend} }

// MCPServer is a server whose tools an agent is given: a URL, or a command to start.
type MCPServer struct {
	Name    string            `json:"name" rule:"required,format=key,max=63" doc:"What the agent calls it."`
	URL     string            `json:"url,omitempty" rule:"format=url" doc:"A streamable HTTP endpoint."`
	Headers map[string]string `json:"headers,omitempty" rule:"max=50,each=8192" doc:"Headers to send. ${NAME} stands for an environment variable."`
	Command string            `json:"command,omitempty" doc:"A program that speaks MCP on standard input and output."`
	Args    []string          `json:"args,omitempty" rule:"max=100" doc:"The program's arguments."`
}

// ClassifierInput names what Cadence hands a classifier.
type ClassifierInput struct {
	Attachments []AttachmentName  `json:"attachments,omitempty" rule:"max=100" doc:"Which of the task's attachments to hand over."`
	Questions   []json.RawMessage `json:"questions,omitempty" rule:"max=200" doc:"Handed over untouched."`
}

// AttachmentName picks one of a task's attachments.
type AttachmentName struct {
	Name string `json:"name" rule:"required,max=255" doc:"The attachment's name."`
}

// ClassifierOutput maps a classifier's result to the task, through Liquid over `result`.
type ClassifierOutput struct {
	Checks     map[string]string `json:"checks,omitempty" rule:"max=100,each=65536" doc:"Check code to an expression that renders pending, passed or failed."`
	Properties map[string]string `json:"properties,omitempty" rule:"max=100,each=65536" doc:"Property key to an expression that renders its value."`
}

// VersionSpec is what a worker version declares, and what publishing freezes.
type VersionSpec struct {
	ImageID          *int64            `json:"image_id"`
	Env              []EnvVar          `json:"env"`
	Size             Size              `json:"size"`
	Services         []Service         `json:"services"`
	Hooks            Hooks             `json:"hooks"`
	Command          *string           `json:"command"`
	InitialPrompt    *string           `json:"initial_prompt"`
	SystemPrompt     *string           `json:"system_prompt"`
	SystemPromptMode *PromptMode       `json:"system_prompt_mode"`
	LLMVendor        *string           `json:"llm_vendor" col:"VENDOR"`
	Model            *string           `json:"model" col:"MODEL"`
	Effort           *string           `json:"effort"`
	MCPServers       []MCPServer       `json:"mcp_servers"`
	SkillVersionIDs  []int64           `json:"skill_version_ids"`
	Input            *ClassifierInput  `json:"input"`
	Output           *ClassifierOutput `json:"output"`
}
