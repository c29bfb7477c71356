package op

import "time"

// Check is a verdict that tasks of a space can carry, such as "tests" or "review".
type Check struct {
	ID         int64     `json:"id" col:"ID"`
	Code       string    `json:"code" col:"CODE"`
	Name       string    `json:"name" col:"NAME"`
	PeopleOnly bool      `json:"people_only" col:"PEOPLE ONLY"`
	PoolIDs    []int64   `json:"pool_ids" col:"POOLS" doc:"The only pools whose workers can set it. Empty means any."`
	CreatedAt  time.Time `json:"created_at"`
}

// CheckDefine defines a check.
type CheckDefine struct {
	InSpace
	Code       string `json:"code" rule:"required,format=code,max=63" doc:"What rules and workers call it. It never changes."`
	Name       string `json:"name" rule:"required,format=line,max=200" doc:"What people call it."`
	PeopleOnly bool   `json:"people_only,omitempty" doc:"Let no worker set it."`
	PoolIDs    []Ref  `json:"pool_ids,omitempty" rule:"max=100" doc:"Let only these pools' workers, and people, set it."`
}

// CheckUpdate edits a check.
type CheckUpdate struct {
	ByID
	Name       *string `json:"name,omitempty" rule:"format=line,min=1,max=200" doc:"A new name."`
	PeopleOnly *bool   `json:"people_only,omitempty" doc:"Whether only people can set it."`
	PoolIDs    *[]Ref  `json:"pool_ids,omitempty" rule:"max=100" doc:"All the pools whose workers can set it. Empty means any."`
}

// WIPConstraint limits the open tasks in a set of stages.
type WIPConstraint struct {
	ID         int64     `json:"id" col:"ID"`
	WorkflowID int64     `json:"workflow_id" col:"WORKFLOW"`
	StageIDs   []int64   `json:"stage_ids" col:"STAGES"`
	Limit      int32     `json:"limit" col:"LIMIT"`
	CreatedAt  time.Time `json:"created_at"`
}

// WIPConstraintCreate adds a WIP constraint.
type WIPConstraintCreate struct {
	InSpace
	WorkflowID Ref   `json:"workflow_id" rule:"required" doc:"The workflow's id or key."`
	StageIDs   []Ref `json:"stage_ids" rule:"required,min=1,max=100" doc:"The stages that it counts together."`
	Limit      int32 `json:"limit" rule:"required,min=0,max=1000000" doc:"The most open tasks that they may hold."`
}

// WIPConstraintUpdate edits a WIP constraint.
type WIPConstraintUpdate struct {
	ByID
	StageIDs []Ref  `json:"stage_ids,omitempty" rule:"min=1,max=100" doc:"All the stages that it counts together."`
	Limit    *int32 `json:"limit,omitempty" rule:"min=0,max=1000000" doc:"A new limit. Tasks that are already there stay."`
}

const (
	checkPath = spacePath + "/checks/:id"
	wipPath   = spacePath + "/wip_constraints/:id"
)

// The operations on checks and WIP constraints.
var (
	ChecksCreate = declare[CheckDefine, Check](Decl{
		Name: "checks_create", Summary: "Define a check that rules can create or require.",
		Access: admins, Routes: create(spacePath + "/checks"),
	})
	ChecksGet = declare[ByID, Check](Decl{
		Name: "checks_get", Summary: "Show a check and who can set it.",
		Effect: Reads, Access: readersAndWorkers, Routes: get(checkPath),
	})
	ChecksList = declare[SpacePage, List[Check]](Decl{
		Name: "checks_list", Summary: "List a space's checks.",
		Effect: Reads, Access: readersAndWorkers, Routes: get(spacePath + "/checks"),
	})
	ChecksUpdate = declare[CheckUpdate, Check](Decl{
		Name: "checks_update", Summary: "Rename a check, or change who can set it.",
		Access: admins, Routes: patch(checkPath),
	})
	ChecksDelete = declare[ByID, Deleted](Decl{
		Name: "checks_delete", Summary: "Delete a check that nothing uses.",
		Access: admins, Routes: remove(checkPath),
	})
	WIPConstraintsCreate = declare[WIPConstraintCreate, WIPConstraint](Decl{
		Name: "wip_constraints_create", Summary: "Limit the open tasks in a set of stages.",
		Access: admins, Routes: create(spacePath + "/wip_constraints"),
	})
	WIPConstraintsGet = declare[ByID, WIPConstraint](Decl{
		Name: "wip_constraints_get", Summary: "Show a WIP constraint.",
		Effect: Reads, Access: readers, Routes: get(wipPath),
	})
	WIPConstraintsList = declare[WorkflowPage, List[WIPConstraint]](Decl{
		Name: "wip_constraints_list", Summary: "List WIP constraints.",
		Effect: Reads, Access: readers, Routes: get(spacePath + "/wip_constraints"),
	})
	WIPConstraintsUpdate = declare[WIPConstraintUpdate, WIPConstraint](Decl{
		Name: "wip_constraints_update", Summary: "Change a WIP constraint's limit or stages.",
		Access: admins, Routes: patch(wipPath),
	})
	WIPConstraintsDelete = declare[ByID, Deleted](Decl{
		Name: "wip_constraints_delete", Summary: "Remove a WIP constraint.",
		Access: admins, Routes: remove(wipPath),
	})
)
