package op

import "time"

// CheckResult is where one check stands on one task.
type CheckResult struct {
	TaskID    int64      `json:"task_id"`
	Code      string     `json:"code" col:"CHECK"`
	Name      string     `json:"name"`
	State     CheckState `json:"state" col:"STATE"`
	Summary   *string    `json:"summary" col:"SUMMARY"`
	Commit    *string    `json:"commit" doc:"The commit of the task's branch that the verdict is for."`
	By        string     `json:"by" col:"BY"`
	UpdatedAt time.Time  `json:"updated_at" col:"UPDATED"`
}

// CheckResultSet sets a check on a task.
type CheckResultSet struct {
	OfTask
	Code    string     `json:"code" rule:"required" doc:"The check's code."`
	State   CheckState `json:"state" rule:"required" doc:"The verdict."`
	Summary string     `json:"summary,omitempty" rule:"max=65536" doc:"Why. Whoever works the task next reads it."`
	Commit  string     `json:"commit,omitempty" rule:"format=commit" doc:"The commit that the verdict is for. Default: the one that the lease checked out, or else the task's newest."`
}

// Comment is a remark on a task.
type Comment struct {
	ID        int64     `json:"id" col:"ID"`
	TaskID    int64     `json:"task_id"`
	By        string    `json:"by" col:"BY"`
	CreatedAt time.Time `json:"created_at" col:"AT"`
	Body      string    `json:"body" col:"COMMENT"`
}

// CommentCreate adds a comment.
type CommentCreate struct {
	OfTask
	Body string `json:"body" rule:"required,max=1048576" doc:"Markdown."`
}

// Until is what a dependency waits for.
type Until string

// A dependency waits for any resolution of its blocker, or for completion alone.
const (
	UntilResolved  Until = "resolved"
	UntilCompleted Until = "completed"
)

// Values lists what a dependency can wait for.
func (Until) Values() []Until { return []Until{UntilResolved, UntilCompleted} }

// Dependency makes one task wait for another.
type Dependency struct {
	ID          int64  `json:"id" col:"ID"`
	TaskID      int64  `json:"task_id"`
	TaskKey     string `json:"task_key" col:"TASK"`
	BlockerID   int64  `json:"blocker_id"`
	BlockerKey  string `json:"blocker_key" col:"WAITS FOR"`
	Until       Until  `json:"until" col:"UNTIL"`
	FromStageID *int64 `json:"from_stage_id"`
	Cleared     bool   `json:"cleared" col:"CLEARED"`
}

// DependencyCreate adds a dependency.
type DependencyCreate struct {
	OfTask
	BlockerID   Ref   `json:"blocker_id" rule:"required" doc:"The task to wait for."`
	Until       Until `json:"until,omitempty" doc:"Default resolved, which is any resolution."`
	FromStageID Ref   `json:"from_stage_id,omitempty" doc:"Block only at this stage and later ones."`
}

// The operations on a task's checks, comments and dependencies.
var (
	CheckResultsSet = declare[CheckResultSet, CheckResult](Decl{
		Name: "check_results_set", Summary: "Pass or fail a check on a task.",
		Access: writersAndWorkers, Routes: ofTask(post, "/check_results"),
	})
	CheckResultsList = declare[TaskPage, List[CheckResult]](Decl{
		Name: "check_results_list", Summary: "List a task's check results, with their summaries.",
		Effect: Reads, Access: readersAndWorkers, Routes: ofTask(get, "/check_results"),
	})
	CommentsCreate = declare[CommentCreate, Comment](Decl{
		Name: "comments_create", Summary: "Comment on a task.",
		Access: writersAndWorkers, Routes: ofTask(create, "/comments"),
	})
	CommentsList = declare[TaskPage, List[Comment]](Decl{
		Name: "comments_list", Summary: "List a task's comments, oldest first.",
		Effect: Reads, Access: readersAndWorkers, Routes: ofTask(get, "/comments"),
	})
	CommentsDelete = declare[ByID, Deleted](Decl{
		Name: "comments_delete", Summary: "Delete your own comment or, as an admin, anyone's.",
		Access: writers, Routes: remove(spacePath + "/comments/:id"),
	})
	DependenciesCreate = declare[DependencyCreate, Dependency](Decl{
		Name: "dependencies_create", Summary: "Make a task wait for another.",
		Access: writersAndWorkers, Routes: ofTask(create, "/dependencies"),
	})
	DependenciesList = declare[TaskPage, List[Dependency]](Decl{
		Name: "dependencies_list", Summary: "List what a task waits for and what waits for it.",
		Effect: Reads, Access: readersAndWorkers, Routes: ofTask(get, "/dependencies"),
	})
	DependenciesDelete = declare[ByID, Deleted](Decl{
		Name: "dependencies_delete", Summary: "Remove a dependency.",
		Access: writersAndWorkers, Routes: remove(spacePath + "/dependencies/:id"),
	})
)

// ofTask gives the routes of a task's parts: under the space, and under the task.
func ofTask(route func(path string) []Route, path string) []Route {
	return at(route, spacePath+path, spacePath+"/tasks/:task_id"+path)
}
