package tasks

import (
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

// Timeline handles tasks_timeline.
func Timeline(ctx context.Context, tx *engine.Tx, in op.TimelineQuery) (op.List[op.Entry], error) {
	return listOf(ctx, tx, in.ID, in.Page, func(taskID int64, w paging.Window) ([]db.TimelineEntry, error) {
		if in.NewestFirst {
			return tx.DB.TimelineListNewest(ctx, db.TimelineListNewestParams{TaskID: taskID, BeforeID: w.Before(), MaxRows: w.Rows()})
		}
		return tx.DB.TimelineList(ctx, db.TimelineListParams{TaskID: taskID, AfterID: w.After, MaxRows: w.Rows()})
	}, func(e db.TimelineEntry) (int64, op.Entry) {
		return e.ID, op.Entry{ID: e.ID, At: e.At, By: e.Actor, Kind: e.Kind, Data: e.Data}
	})
}

// Explain handles tasks_explain.
func Explain(ctx context.Context, tx *engine.Tx, in op.TaskRef) (op.Explanation, error) {
	task, err := tx.Task(ctx, in.ID)
	if err != nil {
		return op.Explanation{}, err
	}
	reasons, err := tx.Explain(ctx, task)
	explanation := op.Explanation{Reasons: make([]op.Reason, len(reasons))}
	for i, r := range reasons {
		explanation.Reasons[i] = op.Reason{Code: r.Code, Message: r.Message, NeedsPerson: r.NeedsPerson, Action: r.Fix}
		if r.Fix != nil {
			explanation.Reasons[i].Fix = new(r.Fix.CommandLine(tx.Space.Key))
		} else if r.Command != "" {
			explanation.Reasons[i].Fix = new(r.Command + " --space " + tx.Space.Key)
		}
	}
	return explanation, err
}
