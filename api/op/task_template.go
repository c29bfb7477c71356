package op

// TaskTemplate describes the task that a scheduled or inbound rule creates. Its texts are Liquid.
type TaskTemplate struct {
	WorkflowID  Ref               `json:"workflow_id" rule:"required" doc:"The workflow's id or key."`
	StageID     *Ref              `json:"stage_id" doc:"The stage to start at. Default: the first."`
	Title       string            `json:"title" rule:"required,max=65536" doc:"Liquid. Line breaks become spaces."`
	Description *string           `json:"description" rule:"max=65536" doc:"Liquid that renders Markdown."`
	Type        *string           `json:"type" rule:"max=65536" doc:"Liquid."`
	Priority    *int32            `json:"priority" rule:"min=-1000,max=1000" doc:"Higher is admitted first."`
	Labels      []string          `json:"labels" rule:"max=100,each=65536" doc:"Liquid. One that renders as nothing is left out."`
	Properties  map[string]string `json:"properties" rule:"max=200,each=65536" doc:"Key to Liquid."`
}
