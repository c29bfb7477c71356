package op

import "time"

// Briefing is what an agent is told about its task. All of it is bounded: the description is whole,
// and any other long text or list is cut, with a note that says so.
type Briefing struct {
	Task            BriefedTask      `json:"task"`
	Setbacks        []Setback        `json:"setbacks" doc:"Why the task came back, oldest first."`
	Questions       []Question       `json:"questions" doc:"What workers have asked about it, oldest first."`
	Comments        []BriefedComment `json:"comments" doc:"Its latest comments, oldest first."`
	CommentsOmitted bool             `json:"comments_omitted" doc:"It has earlier comments than these."`
	Checks          []BriefedCheck   `json:"checks" doc:"The checks that its stage expects."`
}

// BriefedTask is what a task says about itself.
type BriefedTask struct {
	Key         string              `json:"key"`
	Title       string              `json:"title"`
	Description string              `json:"description"`
	Stage       string              `json:"stage"`
	Type        string              `json:"type"`
	Labels      []string            `json:"labels"`
	Properties  map[string]string   `json:"properties"`
	Attachments []PayloadAttachment `json:"attachments" doc:"The newest version of each name."`
}

// BriefedComment is a comment with its author's name.
type BriefedComment struct {
	By   string    `json:"by"`
	At   time.Time `json:"at"`
	Body string    `json:"body"`
}

// BriefedCheck is a check that the stage creates or requires.
type BriefedCheck struct {
	Code  string     `json:"code"`
	Name  string     `json:"name"`
	State CheckState `json:"state"`
	Yours bool       `json:"yours" doc:"The stage waits for its verdict, and the pool's workers may give it."`
}

// Setback is a failure that nothing has made good since, or a deferral of a lease that goes on.
type Setback struct {
	Check      string     `json:"check,omitempty" doc:"The code of the check that failed, if one did."`
	LeaseState LeaseState `json:"lease_state,omitempty" doc:"Otherwise what became of the lease: failed, killed, lost or deferred."`
	LeaseID    int64      `json:"lease_id,omitempty"`
	By         string     `json:"by"`
	At         time.Time  `json:"at"`
	Reason     string     `json:"reason" doc:"The check's summary, or the lease's reason."`
	LogTail    string     `json:"log_tail" doc:"The end of that lease's log."`
}

// BriefingQuery asks for a task's briefing.
type BriefingQuery struct {
	TaskRef
	PoolID Ref `json:"pool_id,omitempty" doc:"The pool to brief, which decides whose checks are whose. Default: a worker's own."`
}

// BriefingReply is a briefing in both its forms.
type BriefingReply struct {
	Briefing
	Text string `json:"markdown" doc:"The briefing as an agent reads it."`
}

// TasksBriefing gives any worker what an agent gets with its payload.
var TasksBriefing = declare[BriefingQuery, BriefingReply](Decl{
	Name: "tasks_briefing", Summary: "Show what an agent is told about a task: its text, comments and checks, and why it came back.",
	Effect: Reads, Access: readersAndWorkers, Routes: get(taskPath + "/briefing"),
})
