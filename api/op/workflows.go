package op

import "time"

// MaxStages is the most stages that a workflow has.
const MaxStages = 100

// Workflow is an ordered set of stages that tasks move through.
type Workflow struct {
	ID                 int64     `json:"id" col:"ID"`
	Key                string    `json:"key" col:"KEY"`
	Name               string    `json:"name" col:"NAME"`
	AutoAdvanceEnabled bool      `json:"auto_advance_enabled" col:"AUTO-ADVANCE"`
	Stages             []Stage   `json:"stages" col:"STAGES" doc:"In order, archived ones too."`
	CreatedAt          time.Time `json:"created_at"`
}

// WorkflowCreate makes a workflow.
type WorkflowCreate struct {
	InSpace
	Key                string     `json:"key" rule:"required,format=code,max=63" doc:"A short name, unique in the space. It never changes."`
	Name               string     `json:"name" rule:"required,format=line,max=200" doc:"What people call it."`
	AutoAdvanceEnabled bool       `json:"auto_advance_enabled,omitempty" doc:"Let sentinel rules move and hold its tasks."`
	Stages             []NewStage `json:"stages,omitempty" rule:"max=100" doc:"Its stages, in order."`
}

// WorkflowUpdate edits a workflow.
type WorkflowUpdate struct {
	ByID
	Name               *string `json:"name,omitempty" rule:"format=line,min=1,max=200" doc:"A new name."`
	AutoAdvanceEnabled *bool   `json:"auto_advance_enabled,omitempty" doc:"Whether sentinel rules move and hold its tasks."`
}

// WorkflowPage lists what belongs to a space's workflows.
type WorkflowPage struct {
	InSpace
	Page
	WorkflowID Ref `json:"workflow_id,omitempty" doc:"Only those of this workflow."`
}

// Stage is one step of a workflow.
type Stage struct {
	ID                     int64      `json:"id" col:"ID"`
	WorkflowID             int64      `json:"workflow_id" col:"WORKFLOW"`
	Position               int32      `json:"position" col:"POSITION" doc:"Its place in the workflow, from 1."`
	Key                    string     `json:"key" col:"KEY"`
	Name                   string     `json:"name" col:"NAME"`
	ReentryLimit           int32      `json:"reentry_limit"`
	AbandonedWorkDetection bool       `json:"abandoned_work_detection"`
	ArchivedAt             *time.Time `json:"archived_at" col:"ARCHIVED"`
}

func (s Stage) String() string { return s.Key }

// NewStage is what a new stage says about itself.
type NewStage struct {
	Key                    string `json:"key" rule:"required,format=code,max=63" doc:"A short name, unique in the workflow. It never changes."`
	Name                   string `json:"name,omitempty" rule:"format=line,min=1,max=200" doc:"What people call it. Default: its key."`
	ReentryLimit           int32  `json:"reentry_limit,omitempty" rule:"min=1" doc:"How often a task may enter before it is held. Default 3."`
	AbandonedWorkDetection *bool  `json:"abandoned_work_detection,omitempty" doc:"Hold a task whose work ended with a check still pending. Default true."`
}

// StageCreate adds a stage to a workflow.
type StageCreate struct {
	InSpace
	WorkflowID Ref `json:"workflow_id" rule:"required" doc:"The workflow's id or key."`
	NewStage
	Position int32 `json:"position,omitempty" rule:"min=1" doc:"Its place, from 1. Default: last."`
}

// StageUpdate edits a stage.
type StageUpdate struct {
	ByID
	Name                   *string `json:"name,omitempty" rule:"format=line,min=1,max=200" doc:"A new name."`
	Position               *int32  `json:"position,omitempty" rule:"min=1" doc:"A new place, from 1. The other stages shift to make room."`
	ReentryLimit           *int32  `json:"reentry_limit,omitempty" rule:"min=1" doc:"How often a task may enter before it is held."`
	AbandonedWorkDetection *bool   `json:"abandoned_work_detection,omitempty" doc:"Whether to hold a task whose work ended with a check still pending."`
}

const (
	workflowPath = spacePath + "/workflows/:id"
	stagePath    = spacePath + "/stages/:id"
)

// The operations on workflows and stages.
var (
	WorkflowsCreate = declare[WorkflowCreate, Workflow](Decl{
		Name: "workflows_create", Summary: "Create a workflow with its stages.",
		Access: admins, Routes: create(spacePath + "/workflows"),
	})
	WorkflowsGet = declare[ByID, Workflow](Decl{
		Name: "workflows_get", Summary: "Show a workflow with its stages.",
		Effect: Reads, Access: readersAndWorkers, Routes: get(workflowPath),
	})
	WorkflowsList = declare[SpacePage, List[Workflow]](Decl{
		Name: "workflows_list", Summary: "List a space's workflows with their stages.",
		Effect: Reads, Access: readersAndWorkers, Routes: get(spacePath + "/workflows"),
	})
	WorkflowsUpdate = declare[WorkflowUpdate, Workflow](Decl{
		Name: "workflows_update", Summary: "Rename a workflow, or turn auto-advance on or off.",
		Access: admins, Routes: patch(workflowPath),
	})
	WorkflowsDelete = declare[ByID, Deleted](Decl{
		Name: "workflows_delete", Summary: "Delete a workflow that has no tasks, with its stages, rules and WIP constraints.",
		Access: admins, Routes: remove(workflowPath),
	})
	StagesCreate = declare[StageCreate, Stage](Decl{
		Name: "stages_create", Summary: "Add a stage to a workflow.",
		Access: admins, Routes: create(spacePath + "/stages"),
	})
	StagesGet = declare[ByID, Stage](Decl{
		Name: "stages_get", Summary: "Show a stage.",
		Effect: Reads, Access: readersAndWorkers, Routes: get(stagePath),
	})
	StagesList = declare[WorkflowPage, List[Stage]](Decl{
		Name: "stages_list", Summary: "List stages in their workflows' order.",
		Effect: Reads, Access: readersAndWorkers, Routes: get(spacePath + "/stages"),
	})
	StagesUpdate = declare[StageUpdate, Stage](Decl{
		Name: "stages_update", Summary: "Change a stage's name, place or settings.",
		Access: admins, Routes: patch(stagePath),
	})
	StagesArchive = declare[ByID, Stage](Decl{
		Name: "stages_archive", Summary: "Close a stage to new tasks. Those at it stay until they are moved by hand.",
		Access: admins, Routes: post(stagePath + "/archive"),
	})
	StagesUnarchive = declare[ByID, Stage](Decl{
		Name: "stages_unarchive", Summary: "Open an archived stage again.",
		Access: admins, Routes: post(stagePath + "/unarchive"),
	})
	StagesDelete = declare[ByID, Deleted](Decl{
		Name: "stages_delete", Summary: "Delete a stage that nothing uses, with its rules.",
		Access: admins, Routes: remove(stagePath),
	})
)
