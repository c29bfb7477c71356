package rules

import (
	"fmt"
	"slices"

	"cadence/api/op"
)

// QuestionHold is the hold under which a task waits for a person's answer.
func QuestionHold(poolID int64, pool, question string) *op.Hold {
	hold := Brake(op.CauseQuestion, fmt.Sprintf("pool %s asks: %s", pool, question))
	hold.PoolID = &poolID
	return hold
}

// Staffs reports whether one of the stage's rules puts the pool to work on the task.
func (s Stay) Staffs(poolID int64) bool {
	return slices.ContainsFunc(s.staff(), func(pool PoolWork) bool { return pool.ID == poolID })
}

// awaitingAnswer leaves the answer in its fix blank, for the person to fill in.
func awaitingAnswer(task Task) Reason {
	return stuck(BlockingHold, "it waits for a person's answer: %s", task.Hold.Reason).fixedBy(op.TasksAnswer.Name, "id", task.Key, "answer", "")
}
