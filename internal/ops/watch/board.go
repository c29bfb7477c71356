package watch

import (
	"cmp"
	"context"
	"math"
	"slices"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/board"
	"cadence/internal/ops/tasks"
)

// Board handles workflows_board.
func Board(ctx context.Context, tx *engine.Tx, in op.BoardQuery) (op.Board, error) {
	workflow, err := board.GetWorkflow(ctx, tx, in.ByID)
	if err != nil {
		return op.Board{}, err
	}
	usages, err := wipUsages(ctx, tx, workflow.ID)
	if err != nil {
		return op.Board{}, err
	}
	in.Limit = cmp.Or(in.Limit, op.DefaultPageSize)
	contents, err := contentsOf(ctx, tx, workflow.ID, in)
	if err != nil {
		return op.Board{}, err
	}
	var ids []int64
	for _, content := range contents {
		ids = append(ids, content.IDs[:min(len(content.IDs), int(in.Limit))]...)
	}
	shown, err := tx.TaskSummaries(ctx, ids)
	if err != nil {
		return op.Board{}, err
	}
	tasksAt := map[int64][]op.Task{}
	for _, task := range shown {
		tasksAt[task.Stage.ID] = append(tasksAt[task.Stage.ID], task)
	}
	var result op.Board
	for _, stage := range workflow.Stages {
		content := contents[stage.ID]
		column := op.BoardColumn{Stage: stage, Open: content.Open, Tasks: tasksAt[stage.ID], More: len(content.IDs) > int(in.Limit)}
		column.Limits = slices.DeleteFunc(slices.Clone(usages), func(u op.WIPUsage) bool { return !slices.Contains(u.StageIDs, stage.ID) })
		slices.SortStableFunc(column.Tasks, inBoardOrder)
		if stage.ArchivedAt == nil || len(column.Tasks) > 0 {
			result.Columns = append(result.Columns, column)
		}
	}
	return result, nil
}

func wipUsages(ctx context.Context, tx *engine.Tx, workflowID int64) ([]op.WIPUsage, error) {
	constraints, err := tx.DB.WIPConstraintsOf(ctx, workflowID)
	if err != nil {
		return nil, err
	}
	usages := make([]op.WIPUsage, len(constraints))
	for i, wip := range constraints {
		usages[i] = op.WIPUsage{Limit: wip.MaxTasks, StageIDs: wip.StageIDs}
		if usages[i].Open, err = tx.DB.TaskCountOpenAt(ctx, wip.StageIDs, wip.MaxTasks+op.MaxCounted); err != nil {
			return nil, err
		}
	}
	return usages, nil
}

// contentsOf gives each stage's latest arrivals or, under a filter, its newest tasks that match. It
// gives one more than the limit, which shows whether there are more.
func contentsOf(ctx context.Context, tx *engine.Tx, workflowID int64, in op.BoardQuery) (map[int64]db.BoardColumnsRow, error) {
	rows, err := tx.DB.BoardColumns(ctx, db.BoardColumnsParams{WorkflowID: workflowID, MaxRows: in.Limit + 1, UpTo: op.MaxCounted})
	if err != nil {
		return nil, err
	}
	filter, err := tasks.Filter(ctx, tx, op.TaskFilter{
		Q: in.Q, Label: in.Label, Type: in.Type, Assignee: in.Assignee, Held: in.Held, Resolved: in.Resolved, Archived: in.Archived,
	})
	if err != nil {
		return nil, err
	}
	contents := map[int64]db.BoardColumnsRow{}
	for _, row := range rows {
		if in.Archived || in.Filtered() && len(row.IDs) > 0 {
			filter.StageID, filter.BeforeID, filter.MaxRows = &row.StageID, math.MaxInt64, in.Limit+1
			if row.IDs, err = tx.DB.SearchTasks(ctx, filter); err != nil {
				return nil, err
			}
		}
		contents[row.StageID] = row
	}
	return contents, nil
}

func inBoardOrder(a, b op.Task) int {
	switch open := a.Resolution == nil; {
	case open == (b.Resolution == nil):
		return b.StageEnteredAt.Compare(a.StageEnteredAt)
	case open:
		return -1
	default:
		return 1
	}
}
