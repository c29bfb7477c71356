package op

// Finding is something in a workflow's configuration that will stall or loop a task.
type Finding struct {
	Code    string  `json:"code" col:"CODE"`
	Message string  `json:"message" col:"FINDING"`
	StageID *int64  `json:"stage_id" doc:"The stage that it is about, if it is about one."`
	Fix     *string `json:"fix" doc:"A command that deals with it, where one does."`
}

// WorkflowsLint gives all its findings on one page.
var WorkflowsLint = declare[ByID, List[Finding]](Decl{
	Name: "workflows_lint", Summary: "Find what will stall or loop in a workflow, before any task does.",
	Effect: Reads, Access: readers, Routes: get(workflowPath + "/lint"),
})
