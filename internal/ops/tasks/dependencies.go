package tasks

import (
	"cmp"
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
	"cadence/internal/rules"
)

func bothEnds(ctx context.Context, tx *engine.Tx, taskRef, blockerRef op.Ref) (task, blocker *db.Task, err error) {
	if task, err = tx.ActOn(ctx, taskRef); err != nil {
		return nil, nil, err
	}
	blocker, err = tx.Task(ctx, blockerRef)
	return task, blocker, err
}

// CreateDependency handles dependencies_create.
func CreateDependency(ctx context.Context, tx *engine.Tx, in op.DependencyCreate) (op.Dependency, error) {
	task, blocker, err := bothEnds(ctx, tx, in.TaskID, in.BlockerID)
	if err != nil {
		return op.Dependency{}, err
	}
	var fromStageID *int64
	if in.FromStageID != "" {
		stage, err := tx.Stage(ctx, &task.WorkflowID, in.FromStageID)
		if err != nil {
			return op.Dependency{}, err
		}
		fromStageID = &stage.ID
	}
	dependency, err := tx.AddDependency(ctx, task, blocker, cmp.Or(in.Until, op.UntilResolved), fromStageID)
	return dependencyView(db.DependenciesListRow{
		Dependency: dependency, TaskKey: task.Key, BlockerKey: blocker.Key, Resolution: blocker.Resolution,
	}), err
}

// ListDependencies handles dependencies_list.
func ListDependencies(ctx context.Context, tx *engine.Tx, in op.TaskPage) (op.List[op.Dependency], error) {
	return listOf(ctx, tx, in.TaskID, in.Page, func(taskID int64, w paging.Window) ([]db.DependenciesListRow, error) {
		return tx.DB.DependenciesList(ctx, db.DependenciesListParams{
			TaskID: taskID, AfterID: w.After, BeforeID: w.Before(), NewestFirst: in.NewestFirst, MaxRows: w.Rows(),
		})
	}, func(row db.DependenciesListRow) (int64, op.Dependency) { return row.Dependency.ID, dependencyView(row) })
}

// DeleteDependency handles dependencies_delete.
func DeleteDependency(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Deleted, error) {
	dependency, err := tx.DB.DependencyGet(ctx, tx.Space.ID, in.ID.ID())
	if err != nil {
		return op.Deleted{}, engine.OrNotFound(err, "dependency", in.ID)
	}
	task, blocker, err := bothEnds(ctx, tx, op.ID(dependency.TaskID), op.ID(dependency.BlockerID))
	if err != nil {
		return op.Deleted{}, err
	}
	return op.Deleted{ID: dependency.ID, Deleted: true}, tx.RemoveDependency(ctx, dependency.ID, task, blocker)
}

func dependencyView(row db.DependenciesListRow) op.Dependency {
	d := row.Dependency
	return op.Dependency{
		ID: d.ID, TaskID: d.TaskID, TaskKey: row.TaskKey, BlockerID: d.BlockerID, BlockerKey: row.BlockerKey,
		Until: d.Until, FromStageID: d.FromStageID, Cleared: rules.Cleared(d.Until, row.Resolution),
	}
}
