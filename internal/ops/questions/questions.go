// Package questions handles the operations by which a worker asks and a person answers.
package questions

import (
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

// Ask handles lease_ask.
func Ask(ctx context.Context, tx *engine.Tx, in op.Ask) (op.Lease, error) {
	lease, err := tx.OwnLease(in.ID)
	if err != nil {
		return op.Lease{}, err
	}
	if err := tx.Ask(ctx, lease, in.Question); err != nil {
		return op.Lease{}, err
	}
	return tx.LeaseView(ctx, lease.ID)
}

// Answer handles tasks_answer.
func Answer(ctx context.Context, tx *engine.Tx, in op.TaskAnswer) (op.Task, error) {
	task, err := tx.ActOn(ctx, in.ID)
	if err != nil {
		return op.Task{}, err
	}
	if err := tx.Answer(ctx, task, in.QuestionID, in.Answer); err != nil {
		return op.Task{}, err
	}
	return tx.TaskView(ctx, task.ID)
}

// List handles questions_list.
func List(ctx context.Context, tx *engine.Tx, in op.QuestionFilter) (op.List[op.Question], error) {
	return paging.List(in.Page, func(w paging.Window) ([]op.Question, error) {
		filter := db.QuestionViewsParams{OnlyOpen: in.Open, BeforeID: w.Before(), MaxRows: w.Rows()}
		if in.TaskID != "" {
			task, err := tx.Task(ctx, in.TaskID)
			if err != nil {
				return nil, err
			}
			filter.TaskID = task.ID
		}
		return tx.Questions(ctx, filter)
	}, func(question op.Question) (int64, op.Question) { return question.ID, question })
}
