package op

import "encoding/json"

// OutputTrial tries a classifier version's output.
type OutputTrial struct {
	ByID
	Result json.RawMessage `json:"result" rule:"required,max=1048576" doc:"A sample of the details that the worker would report."`
}

// RenderedOutput is what a classifier's output would write. Entries that rendered empty are left out.
type RenderedOutput struct {
	Properties map[string]string     `json:"properties"`
	Checks     map[string]CheckState `json:"checks"`
}

// WorkerVersionsRenderOutput lets an author try an output before publishing it.
var WorkerVersionsRenderOutput = declare[OutputTrial, RenderedOutput](Decl{
	Name: "worker_versions_render_output", Summary: "Show what a classifier version's output would write for a sample result. It writes nothing.",
	Effect: Reads, Access: readers.via(NounWorkerVersion, "id"), Routes: at(post, "/worker_versions/:id/render_output", flatVersion+"/render_output"),
})
