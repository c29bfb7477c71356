package pipeline

import (
	"cadence/api/op"
	"cadence/internal/ops/briefings"
	"cadence/internal/ops/cost"
	"cadence/internal/ops/questions"
)

func init() {
	bind(op.TasksBriefing, briefings.Get)

	bind(op.LeaseAsk, questions.Ask)
	bind(op.TasksAnswer, questions.Answer)
	bind(op.QuestionsList, questions.List)

	bind(op.UsageGet, cost.Get)
	bind(op.UsageList, cost.List)
}
