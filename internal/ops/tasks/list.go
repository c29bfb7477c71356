package tasks

import (
	"context"
	"strings"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

// List handles tasks_list.
func List(ctx context.Context, tx *engine.Tx, in op.TaskFilter) (op.List[op.Task], error) {
	return paging.List(in.Page, func(w paging.Window) ([]op.Task, error) {
		params, err := Filter(ctx, tx, in)
		if err != nil {
			return nil, err
		}
		params.BeforeID, params.MaxRows = w.Before(), w.Rows()
		ids, err := tx.DB.SearchTasks(ctx, params)
		if err != nil {
			return nil, err
		}
		return tx.TaskSummaries(ctx, ids)
	}, func(task op.Task) (int64, op.Task) { return task.ID, task })
}

// Filter turns a list's filter into the parameters of its query, less the window.
func Filter(ctx context.Context, tx *engine.Tx, in op.TaskFilter) (params db.TaskSearch, err error) {
	reach, err := tx.Reach(ctx)
	if err != nil {
		return params, err
	}
	params.TaskIDsMatchingParams = db.TaskIDsMatchingParams{
		SpaceID: tx.Space.ID, Archived: in.Archived, Held: in.Held, Resolved: in.Resolved,
		Type: in.Type, Label: in.Label, Assignee: in.Assignee,
		ReachAll: reach.All, ReachWorkflowID: reach.WorkflowID, ReachIDs: reach.IDs, ReachParentIDs: reach.ParentIDs,
	}
	q := strings.TrimSpace(in.Q)
	if number, isKey := strings.CutPrefix(strings.ToUpper(q), tx.Space.Key+"-"); isKey && op.Ref(number).ID() > 0 {
		params.Key = strings.ToUpper(q)
	} else {
		params.Text = q
	}
	if in.WorkflowID != "" {
		workflow, err := tx.Workflow(ctx, in.WorkflowID)
		if err != nil {
			return params, err
		}
		params.WorkflowID = &workflow.ID
	}
	if in.StageID != "" {
		stage, err := tx.Stage(ctx, params.WorkflowID, in.StageID)
		if err != nil {
			return params, err
		}
		params.StageID = &stage.ID
	}
	params.ParentID, err = optionalTaskID(ctx, tx, in.ParentID)
	return params, err
}

// listOf pages through what belongs to the task that ref names.
func listOf[Row, Item any](
	ctx context.Context, tx *engine.Tx, ref op.Ref, page op.Page,
	fetch func(taskID int64, w paging.Window) ([]Row, error), view func(Row) (int64, Item),
) (op.List[Item], error) {
	task, err := tx.Task(ctx, ref)
	if err != nil {
		return op.List[Item]{}, err
	}
	return paging.List(page, func(w paging.Window) ([]Row, error) { return fetch(task.ID, w) }, view)
}
