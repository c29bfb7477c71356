package op

import "time"

// Task is a piece of work at one stage of a workflow.
type Task struct {
	ID             int64                 `json:"id"`
	Key            string                `json:"key" col:"KEY"`
	Title          string                `json:"title" col:"TITLE"`
	Description    *string               `json:"description" doc:"Markdown. Null in lists."`
	WorkflowID     int64                 `json:"workflow_id"`
	Stage          Named                 `json:"stage" col:"STAGE"`
	Type           *string               `json:"type"`
	Priority       *int32                `json:"priority"`
	Labels         []string              `json:"labels"`
	Properties     map[string]string     `json:"properties"`
	ParentID       *int64                `json:"parent_id"`
	Assignee       *string               `json:"assignee"`
	ExternalID     *string               `json:"external_id" doc:"Its id in the system that it came from."`
	Branch         *Branch               `json:"branch" doc:"Null if its workflow has no repository."`
	Checks         map[string]CheckState `json:"checks" col:"CHECKS"`
	Hold           *Hold                 `json:"hold" col:"HOLD"`
	Resolution     *Resolution           `json:"resolution" col:"RESOLUTION"`
	ActiveLeases   []ActiveLease         `json:"active_leases"`
	CreatedBy      string                `json:"created_by"`
	CreatedAt      time.Time             `json:"created_at"`
	StageEnteredAt time.Time             `json:"stage_entered_at"`
	ResolvedAt     *time.Time            `json:"resolved_at"`
	ArchivedAt     *time.Time            `json:"archived_at"`
}

// ActiveLease is how a task mentions a lease on it that has not ended.
type ActiveLease struct {
	ID       int64      `json:"id"`
	PoolID   int64      `json:"pool_id"`
	PoolName string     `json:"pool_name"`
	State    LeaseState `json:"state"`
}

// TaskRef names a task.
type TaskRef struct {
	InSpace
	ID Ref `json:"id,omitempty" rule:"own=task" doc:"The task's id or key, such as OPS-12."`
}

// OfTask names the task that something belongs to.
type OfTask struct {
	InSpace
	TaskID Ref `json:"task_id,omitempty" rule:"own=task" doc:"The task's id or key, such as OPS-12."`
}

// TaskPage lists what belongs to a task.
type TaskPage struct {
	OfTask
	Page
	Order
}

// Order turns round a list of what belongs to a task.
type Order struct {
	NewestFirst bool `json:"newest_first,omitempty" doc:"Start from the end of the list."`
}

// TaskFields are what a new task says about itself.
type TaskFields struct {
	Title       string            `json:"title" rule:"required,format=line,max=1000" doc:"One line that says what is wanted."`
	Description string            `json:"description,omitempty" rule:"max=1048576" doc:"Markdown."`
	Type        string            `json:"type,omitempty" rule:"format=line,max=100" doc:"Any word, such as bug. Rules can be scoped to it."`
	Priority    *int32            `json:"priority,omitempty" rule:"min=-1000,max=1000" doc:"Higher is admitted first. Unset counts as 0."`
	Labels      []string          `json:"labels,omitempty" rule:"max=100,each=100" doc:"Labels. Rules can be scoped to one."`
	Properties  map[string]string `json:"properties,omitempty" rule:"max=200,each=65536" doc:"Key to text."`
}

// TaskCreate makes a task.
type TaskCreate struct {
	InSpace
	WorkflowID Ref `json:"workflow_id" rule:"required" doc:"The workflow's id or key."`
	TaskFields
	StageID   Ref   `json:"stage_id,omitempty" doc:"The stage to start at. Default: the first."`
	ParentID  Ref   `json:"parent_id,omitempty" doc:"The task that this one is part of."`
	DependsOn []Ref `json:"depends_on,omitempty" rule:"max=100" doc:"Tasks that must be resolved before this one is dispatched."`
	Force     bool  `json:"force,omitempty" doc:"Enter past the stage's gates. Admins only."`
}

// TaskUpdate edits a task.
type TaskUpdate struct {
	TaskRef
	Title       *string            `json:"title,omitempty" rule:"format=line,min=1,max=1000" doc:"A new title."`
	Description *string            `json:"description,omitempty" rule:"max=1048576" doc:"A new description."`
	Type        Nullable[string]   `json:"type,omitzero" rule:"format=line,max=100" doc:"A new type, or null."`
	Priority    Nullable[int32]    `json:"priority,omitzero" rule:"min=-1000,max=1000" doc:"A new priority, or null."`
	Labels      *[]string          `json:"labels,omitempty" rule:"max=100,each=100" doc:"All its labels."`
	Properties  map[string]*string `json:"properties,omitempty" rule:"max=200,each=65536" doc:"Properties to set; null removes one. The others stay."`
	ParentID    Nullable[Ref]      `json:"parent_id,omitzero" doc:"A new parent, or null."`
}

// TaskFilter picks tasks.
type TaskFilter struct {
	InSpace
	Page
	WorkflowID Ref    `json:"workflow_id,omitempty" doc:"Only tasks of this workflow."`
	StageID    Ref    `json:"stage_id,omitempty" doc:"Only tasks at this stage."`
	ParentID   Ref    `json:"parent_id,omitempty" doc:"Only this task's children."`
	Held       *bool  `json:"held,omitempty" doc:"Only tasks with a hold, or without one."`
	Resolved   *bool  `json:"resolved,omitempty" doc:"Only resolved tasks, or open ones."`
	Archived   bool   `json:"archived,omitempty" doc:"Archived tasks, which are otherwise left out."`
	Type       string `json:"type,omitempty" doc:"Only tasks of this type."`
	Label      string `json:"label,omitempty" doc:"Only tasks with this label."`
	Assignee   string `json:"assignee,omitempty" doc:"Only tasks assigned to this user:<id> or pool:<id>."`
	Q          string `json:"q,omitempty" rule:"max=200" doc:"A task's key, or text in its title or description. One or two letters match the start of a word."`
}

// TaskTransition moves a task within its workflow.
type TaskTransition struct {
	TaskRef
	ToStageID Ref  `json:"to_stage_id" rule:"required" doc:"The stage's id or key."`
	Force     bool `json:"force,omitempty" doc:"Enter past the stage's gates. Admins only."`
}

// TaskTransfer moves a task to another workflow.
type TaskTransfer struct {
	TaskRef
	WorkflowID Ref  `json:"workflow_id" rule:"required" doc:"The workflow's id or key."`
	StageID    Ref  `json:"stage_id,omitempty" doc:"The stage to enter. Default: the first."`
	Force      bool `json:"force,omitempty" doc:"Enter past the stage's gates. Admins only."`
}

// TaskAssign sets a task's assignee.
type TaskAssign struct {
	TaskRef
	Assignee string `json:"assignee,omitempty" doc:"user:<id>, or pool:<id> to start that pool on the task. Leave out to unassign."`
}

// TaskResolve closes a task.
type TaskResolve struct {
	TaskRef
	Resolution Resolution `json:"resolution,omitempty" doc:"Default completed."`
}

const taskPath = spacePath + "/tasks/:id"

// The operations on tasks.
var (
	TasksCreate = declare[TaskCreate, Task](Decl{
		Name: "tasks_create", Summary: "Create a task. It enters its stage, whose rules then apply.",
		Access: writersAndWorkers, Routes: create(spacePath + "/tasks"),
	})
	TasksGet = declare[TaskRef, Task](Decl{
		Name: "tasks_get", Summary: "Show a task with its stage, checks and hold.",
		Effect: Reads, Access: readersAndWorkers, Routes: get(taskPath),
	})
	TasksList = declare[TaskFilter, List[Task]](Decl{
		Name: "tasks_list", Summary: "List or search tasks, newest first.",
		Effect: Reads, Access: readersAndWorkers, Routes: get(spacePath + "/tasks"),
	})
	TasksUpdate = declare[TaskUpdate, Task](Decl{
		Name: "tasks_update", Summary: "Edit a task's text, labels, properties, priority or parent.",
		Access: writersAndWorkers, Routes: patch(taskPath),
	})
	TasksTransition = declare[TaskTransition, Task](Decl{
		Name: "tasks_transition", Summary: "Move a task to another stage of its workflow.",
		Access: writersAndWorkers, Routes: post(taskPath + "/transition"),
	})
	TasksTransfer = declare[TaskTransfer, Task](Decl{
		Name: "tasks_transfer", Summary: "Move a task to another workflow.",
		Access: writersAndWorkers, Routes: post(taskPath + "/transfer"),
	})
	TasksAssign = declare[TaskAssign, Task](Decl{
		Name: "tasks_assign", Summary: "Assign a task to a person, or to a pool, which starts work on it.",
		Access: writersAndWorkers, Routes: post(taskPath + "/assign"),
	})
	TasksResolve = declare[TaskResolve, Task](Decl{
		Name: "tasks_resolve", Summary: "Close a task where it stands, cancelling its pending leases.",
		Access: writersAndWorkers, Routes: post(taskPath + "/resolve"),
	})
	TasksUnresolve = declare[TaskRef, Task](Decl{
		Name: "tasks_unresolve", Summary: "Open a resolved task again.",
		Access: writersAndWorkers, Routes: post(taskPath + "/unresolve"),
	})
	TasksArchive = declare[TaskRef, Task](Decl{
		Name: "tasks_archive", Summary: "Put a task away, cancelling its leases.",
		Access: writers, Routes: post(taskPath + "/archive"),
	})
	TasksUnarchive = declare[TaskRef, Task](Decl{
		Name: "tasks_unarchive", Summary: "Bring an archived task back.",
		Access: writers, Routes: post(taskPath + "/unarchive"),
	})
)
