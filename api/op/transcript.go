package op

import "time"

// TranscriptKind is what an entry of a transcript records.
type TranscriptKind string

// The kinds of entry. A notice is Cadence's or the CLI's, not the model's.
const (
	TranscriptPrompt     TranscriptKind = "prompt"
	TranscriptMessage    TranscriptKind = "message"
	TranscriptReasoning  TranscriptKind = "reasoning"
	TranscriptToolCall   TranscriptKind = "tool_call"
	TranscriptToolResult TranscriptKind = "tool_result"
	TranscriptNotice     TranscriptKind = "notice"
)

// Values lists the kinds.
func (TranscriptKind) Values() []TranscriptKind {
	return []TranscriptKind{
		TranscriptPrompt, TranscriptMessage, TranscriptReasoning, TranscriptToolCall, TranscriptToolResult, TranscriptNotice,
	}
}

// TranscriptEntry is one step of an agent's run, in the same form whichever CLI took it.
type TranscriptEntry struct {
	At     time.Time      `json:"at" rule:"required" doc:"When it happened, by the worker's clock."`
	Kind   TranscriptKind `json:"kind" rule:"required" doc:"What it records."`
	Text   string         `json:"text" rule:"scrub,max=131072" doc:"What was said, a call's input, or a result's output."`
	Tool   string         `json:"tool,omitempty" rule:"scrub,max=1024" doc:"The tool of a call or a result. An MCP server's is server.tool."`
	CallID string         `json:"call_id,omitempty" rule:"scrub,max=1024" doc:"The same for a call and its result."`
	Failed bool           `json:"failed,omitempty" doc:"The result or notice is an error."`
}

// TranscriptBatch is the next piece of an agent's transcript.
type TranscriptBatch struct {
	LeaseRef
	Seq     int32             `json:"seq" rule:"required,min=0" doc:"The batch's number, from 0 in each dispatch. Sending one again changes nothing."`
	Entries []TranscriptEntry `json:"entries,omitempty" rule:"max=100" doc:"The entries, oldest first."`
}

// TranscriptPage is a stretch of a lease's transcript.
type TranscriptPage struct {
	Entries    []TranscriptEntry `json:"entries"`
	NextCursor *string           `json:"next_cursor" doc:"Null once the lease has ended and all that is stored has been read."`
	Position   string            `json:"position" doc:"The cursor after these entries, for following the transcript."`
	Complete   bool              `json:"complete" doc:"True when no more entries can come."`
}

// The operations on transcripts.
var (
	LeaseTranscript = declare[TranscriptBatch, LogReceipt](Decl{
		Name: "lease_transcript", Summary: "Append to the lease's transcript.",
		Effect: Unlocked, Access: ownLease, Routes: post("/leases/:id/transcript"),
	})
	LeasesTranscript = declare[LogQuery, TranscriptPage](Decl{
		Name: "leases_transcript", Summary: "Read what a lease's agent was told, said and did.",
		Effect: Reads, Waits: true, Access: readers.via(NounLease, "id"), Routes: leaseRoutes(get, "/transcript"),
	})
)
