// Package spacefile is a space's configuration as a YAML file. The reader, the writer and the JSON
// Schema all follow the types in this file and in fleet.go.
//
// A field that has the name and type of an operation's field needs nothing more: applying and
// exporting carry it across. Its limits are the operation's, and are not repeated here.
package spacefile

import (
	"reflect"

	"cadence/api/op"
)

// File is a whole space, or the part of one that it lists.
type File struct {
	Space     Space         `json:"space" doc:"The space's own settings. Those left out stay as they are, unless you prune."`
	Workflows Map[Workflow] `json:"workflows" doc:"Workflows, by key."`
	Checks    Map[Check]    `json:"checks" doc:"Checks, by code."`
	Pools     Map[Pool]     `json:"pools" doc:"Pools, by name."`
	Workers   Map[Worker]   `json:"workers" doc:"Workers, by key. A changed one gets a new version, to which its pools are repinned."`
	Skills    Map[Skill]    `json:"skills" doc:"Agents' skills, by key. A changed one gets a new version."`
	Images    Map[Image]    `json:"images" doc:"Container images, by name."`
	Schedules Map[Schedule] `json:"schedules" doc:"Scheduled rules, by name."`
	Inbound   Map[Source]   `json:"inbound" doc:"Sources of webhooks, by key."`
	Webhooks  Map[Webhook]  `json:"webhooks" doc:"Outbound webhooks, by name."`
}

func (f *File) preset(string) { f.Space.preset("") }

// Space is a space's own settings.
type Space struct {
	Key                       string   `json:"key" rule:"format=space_key" doc:"The space to apply the file to, unless --space names another."`
	Name                      string   `json:"name" doc:"What people call it."`
	MaxVCPUs                  *float64 `json:"max_vcpus" doc:"The most vCPU that its leases use at once."`
	DefaultMaxLifetimeSeconds *int32   `json:"default_max_lifetime_seconds" doc:"The time limit of a pool that sets none."`
	TaskBudgetUSD             *float64 `json:"task_budget_usd" doc:"The most dollars that all the leases on one task may spend."`
	DailyBudgetUSD            *float64 `json:"daily_budget_usd" doc:"The most dollars that its leases may spend in one UTC day."`
	MaxUnattendedDispatches   int32    `json:"max_unattended_dispatches" doc:"A task is held after this many dispatches with no person acting on it. Default 50."`
}

func (s *Space) preset(string) { s.MaxUnattendedDispatches = 50 }

// Workflow is a workflow with its stages.
type Workflow struct {
	Name               string      `json:"name" doc:"What people call it. Default: its key."`
	AutoAdvanceEnabled bool        `json:"auto_advance_enabled" doc:"Let sentinel rules move and hold its tasks."`
	Repository         *Repository `json:"repository" doc:"The git repository in which each task gets a branch."`
	GitHub             *GitHub     `json:"github" doc:"The GitHub repository whose labelled issues become its tasks, and where they get pull requests."`
	Stages             Map[Stage]  `json:"stages" doc:"Its stages, by key, in order."`
	WIPLimits          []WIPLimit  `json:"wip_limits" doc:"Limits on the open tasks in sets of its stages."`
}

func (w *Workflow) preset(key string) { w.Name = key }

// Repository is a workflow's git repository.
type Repository struct {
	URL          string `json:"url" rule:"required" doc:"An https or ssh address."`
	BaseBranch   string `json:"base_branch" doc:"The branch that tasks start from and are merged into. Default main."`
	BranchPrefix string `json:"branch_prefix" doc:"What goes before a task's key to name its branch. Default cadence/."`
	Credential   string `json:"credential" doc:"The name of the credential that holds a token for https, or a private key for ssh."`
	Username     string `json:"username" doc:"The user name to send with the token. Default x-access-token."`
	KnownHosts   string `json:"known_hosts" doc:"For ssh, the host's keys as ssh-keyscan prints them."`
	MergeCheck   string `json:"merge_check" doc:"The check that approves a merge. Default: any people_only check."`
}

func (r *Repository) preset(string) {
	r.BaseBranch, r.BranchPrefix, r.Username = op.DefaultBaseBranch, op.DefaultBranchPrefix, op.DefaultGitUsername
}

// WIPLimit limits the open tasks in some stages.
type WIPLimit struct {
	Stages []string `json:"stages" rule:"required" doc:"The stages that it counts together."`
	Limit  int32    `json:"limit" rule:"required" doc:"The most open tasks that they may hold."`
}

// Stage is a stage with all its rules.
type Stage struct {
	Name                   string `json:"name" doc:"What people call it. Default: its key."`
	ReentryLimit           int32  `json:"reentry_limit" doc:"How often a task may enter before it is held. Default 3."`
	AbandonedWorkDetection bool   `json:"abandoned_work_detection" doc:"Hold a task whose work ended with a check still pending. Default true."`
	Archived               bool   `json:"archived" doc:"Close it to new tasks."`
	Rules                  []Rule `json:"rules" doc:"All its rules. Sentinel rules are tried in this order."`
}

func (s *Stage) preset(key string) { s.Name, s.ReentryLimit, s.AbandonedWorkDetection = key, 3, true }

// Rule is a stage rule. It has exactly one field, and may have only too.
type Rule struct {
	Assign       op.Ref        `json:"assign" doc:"The pool that works a task that enters."`
	AssignParent op.Ref        `json:"assign_parent" doc:"The pool that works the parent of a task that enters."`
	Check        string        `json:"check" doc:"A check to set to pending on entry."`
	Require      string        `json:"require" doc:"A check that a task must have passed to enter."`
	Resolve      op.Resolution `json:"resolve" doc:"How to resolve a task that enters."`
	Unresolve    bool          `json:"unresolve" doc:"Reopen a task that enters."`
	AllPassed    *Outcome      `json:"all_passed" doc:"The stage to move to once all the stage's checks have passed, or {hold: reason}."`
	AnyFailed    *Outcome      `json:"any_failed" doc:"The stage to move to once a check has failed and none is pending, or {hold: reason}."`
	NoneRequired *Outcome      `json:"none_required" doc:"The stage to move to, from one with no checks, once its work has ended, or {hold: reason}."`
	Only         op.RuleScope  `json:"only" doc:"The tasks that the rule applies to. Default: all."`
}

// Outcome is what a sentinel rule does.
type Outcome struct {
	Move op.Ref  `json:"move" doc:"The stage to move the task to."`
	Hold *string `json:"hold" doc:"Hold the task for a person, with this reason."`
}

func (Outcome) short() {}

// Check is a verdict that tasks can carry.
type Check struct {
	Name       string   `json:"name" doc:"What people call it. Default: its code."`
	PeopleOnly bool     `json:"people_only" doc:"Let no worker set it."`
	Pools      []op.Ref `json:"pools" doc:"Let only these pools' workers, and people, set it."`
}

func (c *Check) preset(code string) { c.Name = code }

// Schedule is a scheduled rule.
type Schedule struct {
	Cron         string    `json:"cron" doc:"Five Unix cron fields, such as 30 2 * * 1-5. Give this or every_seconds."`
	TimeZone     string    `json:"time_zone" doc:"The IANA zone that cron is read in. Default UTC."`
	EverySeconds *int32    `json:"every_seconds" doc:"Run at each multiple of this many seconds since 1970."`
	Enabled      *bool     `json:"enabled" doc:"Whether it runs. Left out, a new rule does and any other stays as it is."`
	CreateTask   *Template `json:"create_task" doc:"The task to create. Its Liquid can read due. Give this or pool."`
	Pool         op.Ref    `json:"pool" doc:"The pool to start, on the whole space unless workflow or task is given."`
	Workflow     op.Ref    `json:"workflow" doc:"The workflow to start the pool on."`
	Task         op.Ref    `json:"task" doc:"The key of the task to start the pool on."`
}

// Template describes the task that a scheduled or inbound rule creates.
type Template struct {
	Workflow    op.Ref            `json:"workflow" rule:"required" doc:"The workflow's key."`
	Stage       *op.Ref           `json:"stage" doc:"The stage to start at. Default: the first."`
	Title       string            `json:"title" rule:"required" doc:"Liquid."`
	Description *string           `json:"description" doc:"Liquid that renders Markdown."`
	Type        *string           `json:"type" doc:"Liquid."`
	Priority    *int32            `json:"priority" doc:"Higher is admitted first."`
	Labels      []string          `json:"labels" doc:"Liquid. One that renders as nothing is left out."`
	Properties  map[string]string `json:"properties" doc:"Key to Liquid."`
}

// Source is an inbound source with its rules. Its secret is never in a file.
type Source struct {
	Scheme op.Scheme        `json:"scheme" rule:"required" doc:"How a sender shows that it holds the secret."`
	Rules  Map[InboundRule] `json:"rules" doc:"Its rules, by a name that is unique in the space."`
}

// InboundRule acts on some of a source's events. It has one of create_task, pool and comment.
type InboundRule struct {
	When       *string   `json:"when" doc:"Liquid over event and headers that renders true for a match. Default: every event."`
	Enabled    *bool     `json:"enabled" doc:"Whether it is tried. Left out, a new rule is and any other stays as it is."`
	ExternalID *string   `json:"external_id" doc:"With create_task: Liquid that renders an id, for which the space gets one task at most."`
	CreateTask *Template `json:"create_task" doc:"The task to create."`
	Task       string    `json:"task" doc:"With pool or comment: Liquid that renders a task's key, or property=value."`
	Pool       op.Ref    `json:"pool" doc:"The pool to start on the task."`
	Comment    string    `json:"comment" doc:"Liquid that renders a comment on the task."`
}

// Webhook is an outbound webhook. Its URL and its secret are never in a file.
type Webhook struct {
	URLCredential    string           `json:"url_credential" rule:"required" doc:"The name of the credential that holds the URL."`
	SecretCredential string           `json:"secret_credential" doc:"The name of the credential that holds the signing secret, in base64. Default: a generated secret."`
	Format           op.WebhookFormat `json:"format" doc:"standard sends the event and its task, and is the default. slack sends a chat message."`
	Events           []op.EventType   `json:"events" rule:"required" doc:"The events to send."`
	Stages           []op.Ref         `json:"stages" doc:"Send task.moved only for moves into these, each written as workflow/stage. Default: any."`
	Enabled          *bool            `json:"enabled" doc:"Whether it is sent anything. Left out, a new webhook is and any other stays as it is."`
}

func (w *Webhook) preset(string) { w.Format = op.FormatStandard }

// Map is a YAML mapping that keeps its order.
type Map[T any] []Entry[T]

// Entry is one key of a Map with its value.
type Entry[T any] struct {
	Key   string
	Value T
}

// Get returns the value of a key.
func (m Map[T]) Get(key string) (value T, found bool) {
	for _, entry := range m {
		if entry.Key == key {
			return entry.Value, true
		}
	}
	return value, false
}

// Has reports whether the key is there.
func (m Map[T]) Has(key string) bool {
	_, found := m.Get(key)
	return found
}

// Add appends an entry.
func (m *Map[T]) Add(key string, value T) { *m = append(*m, Entry[T]{key, value}) }

func (Map[T]) valueType() reflect.Type { return reflect.TypeFor[T]() }

// valuesOf describes the values of a Map. It is nil for any other shape.
func valuesOf(shape *op.Shape) *op.Shape {
	if m, ok := reflect.Zero(shape.Type).Interface().(interface{ valueType() reflect.Type }); ok {
		return op.ShapeOf(m.valueType())
	}
	return nil
}

// shortField returns the field that plain text stands for, in a type that can be written so.
func shortField(shape *op.Shape) *op.Field {
	if shape.Type.Implements(reflect.TypeFor[interface{ short() }]()) {
		return &shape.Fields()[0]
	}
	return nil
}

// Default returns what a key with nothing under it means. The writer leaves out what matches it.
func Default[T any](key string) T { return preset(reflect.TypeFor[T](), key).Interface().(T) }

func preset(t reflect.Type, key string) reflect.Value {
	value := reflect.New(t)
	if defaulted, ok := value.Interface().(interface{ preset(key string) }); ok {
		defaulted.preset(key)
	}
	return value.Elem()
}
