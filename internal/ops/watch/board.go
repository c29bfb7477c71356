package watch

import (
	"cmp"
	"context"
	"slices"

	"cadence/api/op"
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
	var result op.Board
	for _, stage := range workflow.Stages {
		column := op.BoardColumn{Stage: stage}
		column.Limits = slices.DeleteFunc(slices.Clone(usages), func(u op.WIPUsage) bool { return !slices.Contains(u.StageIDs, stage.ID) })
		if column.Open, err = tx.DB.TaskCountOpenAt(ctx, []int64{stage.ID}, op.MaxCounted); err != nil {
			return op.Board{}, err
		}
		if column.Tasks, column.More, err = tasksAt(ctx, tx, stage.ID, in); err != nil {
			return op.Board{}, err
		}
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

// tasksAt gives the latest arrivals or, under a filter, the newest tasks that match.
func tasksAt(ctx context.Context, tx *engine.Tx, stageID int64, in op.BoardQuery) (_ []op.Task, more bool, _ error) {
	if in.Filtered() {
		list, err := tasks.List(ctx, tx, op.TaskFilter{
			Page: op.Page{Limit: in.Limit}, StageID: op.ID(stageID), Q: in.Q, Label: in.Label, Type: in.Type,
			Assignee: in.Assignee, Held: in.Held, Resolved: in.Resolved, Archived: in.Archived,
		})
		return list.Items, list.NextCursor != nil, err
	}
	ids, err := tx.DB.BoardColumnTaskIDs(ctx, stageID, in.Limit+1)
	if err != nil || len(ids) == 0 {
		return nil, false, err
	}
	shown, err := tx.TaskSummaries(ctx, ids[:min(len(ids), int(in.Limit))])
	return shown, len(ids) > int(in.Limit), err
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
