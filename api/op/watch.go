package op

import "time"

// MaxCounted is where a board and a list of needs stop counting, so that their cost stays flat.
const MaxCounted = 1000

// BoardQuery picks a board's tasks.
type BoardQuery struct {
	ByID
	Limit    int32  `json:"limit,omitempty" rule:"min=1,max=500" doc:"The most tasks to give for each stage. Default 50."`
	Q        string `json:"q,omitempty" rule:"max=200" doc:"A task's key, or text in its title or description. One or two letters match the start of a word."`
	Label    string `json:"label,omitempty" doc:"Only tasks with this label."`
	Type     string `json:"type,omitempty" doc:"Only tasks of this type."`
	Assignee string `json:"assignee,omitempty" doc:"Only tasks assigned to this user:<id> or pool:<id>."`
	Held     *bool  `json:"held,omitempty" doc:"Only tasks with a hold, or without one."`
	Resolved *bool  `json:"resolved,omitempty" doc:"Only resolved tasks, or open ones."`
	Archived bool   `json:"archived,omitempty" doc:"Archived tasks, which are otherwise left out."`
}

// Filtered reports whether the query leaves any task out.
func (q BoardQuery) Filtered() bool { return q != BoardQuery{ByID: q.ByID, Limit: q.Limit} }

// Board is a workflow's tasks, stage by stage.
type Board struct {
	Columns []BoardColumn `json:"columns"`
}

// BoardColumn is one stage of a board. An archived stage has one only while tasks are at it.
type BoardColumn struct {
	Stage  Stage      `json:"stage" col:"STAGE"`
	Open   int64      `json:"open" col:"OPEN" doc:"Its unresolved tasks, whatever the filters. Counting stops at 1000."`
	Limits []WIPUsage `json:"limits"`
	Tasks  []Task     `json:"tasks" doc:"Open tasks first, and then by latest arrival."`
	More   bool       `json:"more" doc:"It has tasks beyond these."`
}

// WIPUsage is how full a WIP constraint is.
type WIPUsage struct {
	Limit    int32   `json:"limit"`
	Open     int64   `json:"open" doc:"The unresolved tasks in all its stages. Counting stops at 1000 past the limit."`
	StageIDs []int64 `json:"stage_ids"`
}

// Assignee is a person or a pool of a space.
type Assignee struct {
	Actor  string `json:"actor" col:"ASSIGNEE" doc:"user:<id> or pool:<id>, as tasks and timelines name it."`
	Name   string `json:"name" col:"NAME"`
	Active bool   `json:"active" col:"ACTIVE" doc:"False for a deactivated person and an archived pool."`
}

// NeedKind is what sort of thing waits for a person.
type NeedKind string

// The kinds of need.
const (
	NeedApproval   NeedKind = "approval"
	NeedConnection NeedKind = "connection"
	NeedFailedRun  NeedKind = "failed_run"
	NeedHold       NeedKind = "hold"
)

// Values lists the kinds.
func (NeedKind) Values() []NeedKind {
	return []NeedKind{NeedApproval, NeedConnection, NeedFailedRun, NeedHold}
}

// NeedsQuery asks what waits for a person.
type NeedsQuery struct {
	Limit int32 `json:"limit,omitempty" rule:"min=1,max=500" doc:"The most to give of each group. Default 50."`
}

// NeedsCount says how much waits for a person.
type NeedsCount struct {
	Total int64 `json:"total" doc:"Counting stops at 1000."`
}

// Needs is what waits for a person, grouped by space and cause.
type Needs struct {
	NeedsCount
	Groups []NeedGroup `json:"groups"`
}

// NeedGroup is the needs of one space that have one cause.
type NeedGroup struct {
	SpaceKey string   `json:"space_key" col:"SPACE"`
	Kind     NeedKind `json:"kind" col:"KIND"`
	Cause    *string  `json:"cause" col:"CAUSE" doc:"A hold's cause, the code of a check that only people can set, or the key of a connection's workflow."`
	Check    *string  `json:"check" doc:"That check's name."`
	Count    int      `json:"count" col:"COUNT"`
	Items    []Need   `json:"items" doc:"Longest waiting first."`
}

// Need is one thing that waits for a person.
type Need struct {
	TaskKey         *string   `json:"task_key"`
	LeaseID         *int64    `json:"lease_id" doc:"The lease of a failed run, if it got as far as one."`
	ScheduledRuleID *int64    `json:"scheduled_rule_id"`
	Title           string    `json:"title"`
	Reason          *string   `json:"reason" doc:"Its first 1000 characters."`
	Since           time.Time `json:"since"`
}

// ChangesQuery waits for a change.
type ChangesQuery struct {
	Spaces      []string `json:"spaces,omitempty" rule:"max=100" doc:"The keys of the spaces to watch. Default: all of yours."`
	Cursor      string   `json:"cursor,omitempty" doc:"The cursor of the reply before. Without one the reply comes at once."`
	WaitSeconds int32    `json:"wait_seconds,omitempty" rule:"min=0,max=60" doc:"How long to wait if nothing has changed."`
}

// Changes says whether to look again.
type Changes struct {
	Changed bool   `json:"changed" doc:"A task has changed since the cursor, or anything has during the wait."`
	Cursor  string `json:"cursor"`
}

// The operations for someone who watches over the work.
var (
	WorkflowsBoard = declare[BoardQuery, Board](Decl{
		Name: "workflows_board", Summary: "Show a workflow's tasks stage by stage, with its WIP counts.",
		Effect: Reads, Access: readers, Routes: get(workflowPath + "/board"),
	})
	AssigneesList = declare[InSpace, List[Assignee]](Decl{
		Name: "assignees_list", Summary: "List the people and pools that a space's tasks can be assigned to.",
		Effect: Reads, Access: readers, Routes: get(spacePath + "/assignees"),
	})
	NeedsList = declare[NeedsQuery, Needs](Decl{
		Name: "needs_list", Summary: "List the holds, approvals, failed scheduled runs and failing connections in all your spaces, by cause.",
		Effect: Reads, Access: anyPerson, Routes: get("/needs"),
	})
	NeedsTotal = declare[struct{}, NeedsCount](Decl{
		Name: "needs_count", Summary: "Count what waits for a person in all your spaces.",
		Effect: Reads, Access: anyPerson, Routes: get("/needs/count"),
	})
	ChangesWait = declare[ChangesQuery, Changes](Decl{
		Name: "changes_wait", Summary: "Wait until something changes in your spaces.",
		Effect: Reads, Waits: true, Access: anyPerson, Routes: get("/changes"),
	})
)
