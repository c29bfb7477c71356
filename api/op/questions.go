package op

import "time"

// The timeline entries of a question.
const (
	QuestionWasAsked    EntryKind = "question_asked"
	QuestionWasAnswered EntryKind = "question_answered"
)

// QuestionState is where a question stands.
type QuestionState string

// A question is dismissed when a person clears its hold without answering.
const (
	QuestionOpen      QuestionState = "open"
	QuestionAnswered  QuestionState = "answered"
	QuestionDismissed QuestionState = "dismissed"
)

// Values lists the states.
func (QuestionState) Values() []QuestionState {
	return []QuestionState{QuestionOpen, QuestionAnswered, QuestionDismissed}
}

// Question is what a worker asked a person.
type Question struct {
	ID       int64         `json:"id" col:"ID"`
	TaskID   int64         `json:"task_id"`
	TaskKey  string        `json:"task_key" col:"TASK"`
	LeaseID  int64         `json:"lease_id"`
	PoolID   int64         `json:"pool_id"`
	PoolName string        `json:"pool_name" col:"POOL"`
	State    QuestionState `json:"state" col:"STATE"`
	Question string        `json:"question" col:"QUESTION"`
	Answer   *string       `json:"answer" col:"ANSWER"`
	AskedAt  time.Time     `json:"asked_at"`
	ClosedBy *string       `json:"closed_by" doc:"Who answered or dismissed it."`
	ClosedAt *time.Time    `json:"closed_at"`
}

// Ask puts a question to a person.
type Ask struct {
	LeaseRef
	Question string `json:"question" rule:"required,scrub,max=16384" doc:"What you need to know. The person sees only this and the task, so give the context and the options."`
}

// TaskAnswer answers a worker's question.
type TaskAnswer struct {
	TaskRef
	Answer     string `json:"answer" rule:"required,max=32768" doc:"What the worker is told."`
	QuestionID int64  `json:"question_id,omitempty" doc:"Which question. Default: the task's oldest open one."`
}

// QuestionFilter picks questions.
type QuestionFilter struct {
	InSpace
	Page
	TaskID Ref  `json:"task_id,omitempty" doc:"Only this task's questions."`
	Open   bool `json:"open,omitempty" doc:"Only questions that wait for an answer."`
}

// The operations by which a worker asks and a person answers.
var (
	LeaseAsk = declare[Ask, Lease](Decl{
		Name: "lease_ask", Summary: "Ask a person a question. This ends the lease, so do it last; the answer starts the pool on the task again.",
		Access: ownLease, Routes: post("/leases/:id/ask"),
	})
	TasksAnswer = declare[TaskAnswer, Task](Decl{
		Name: "tasks_answer", Summary: "Answer a worker's question, which clears its hold and starts its pool again.",
		Access: writers, Routes: post(taskPath + "/answer"),
	})
	QuestionsList = declare[QuestionFilter, List[Question]](Decl{
		Name: "questions_list", Summary: "List what workers have asked, newest first.",
		Effect: Reads, Access: readers, Routes: get(spacePath + "/questions"),
	})
)
