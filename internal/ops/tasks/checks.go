package tasks

import (
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

// SetCheck handles check_results_set.
func SetCheck(ctx context.Context, tx *engine.Tx, in op.CheckResultSet) (op.CheckResult, error) {
	task, err := tx.ActOn(ctx, in.TaskID)
	if err != nil {
		return op.CheckResult{}, err
	}
	check, err := tx.Check(ctx, op.Ref(in.Code))
	if err != nil {
		return op.CheckResult{}, err
	}
	result, err := tx.SetCheck(ctx, task, check, engine.Verdict{State: in.State, Summary: in.Summary, Commit: in.Commit})
	return checkResultView(result, check.Name), err
}

// ListChecks handles check_results_list.
func ListChecks(ctx context.Context, tx *engine.Tx, in op.TaskPage) (op.List[op.CheckResult], error) {
	return listOf(ctx, tx, in.TaskID, in.Page, func(taskID int64, w paging.Window) ([]db.CheckResultsListRow, error) {
		return tx.DB.CheckResultsList(ctx, db.CheckResultsListParams{
			TaskID: taskID, AfterID: w.After, BeforeID: w.Before(), NewestFirst: in.NewestFirst, MaxRows: w.Rows(),
		})
	}, func(row db.CheckResultsListRow) (int64, op.CheckResult) {
		return row.CheckID, checkResultView(row.CheckResult, row.Name)
	})
}

func checkResultView(r db.CheckResult, name string) op.CheckResult {
	return op.CheckResult{
		TaskID: r.TaskID, Code: r.Code, Name: name, State: r.State, Summary: r.Summary, Commit: r.CommitID, By: r.Actor, UpdatedAt: r.UpdatedAt,
	}
}
