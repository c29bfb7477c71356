// Package tasks handles the operations on tasks and what belongs to them.
package tasks

import (
	"cmp"
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
)

// change runs an act on the task that ref names, and shows the task as it then stands.
func change(ctx context.Context, tx *engine.Tx, ref op.Ref, act func(*db.Task) error) (op.Task, error) {
	task, err := tx.ActOn(ctx, ref)
	if err != nil {
		return op.Task{}, err
	}
	if err := act(task); err != nil {
		return op.Task{}, err
	}
	return tx.TaskView(ctx, task.ID)
}

// Create handles tasks_create.
func Create(ctx context.Context, tx *engine.Tx, in op.TaskCreate) (_ op.Task, err error) {
	draft := engine.NewTask{TaskFields: in.TaskFields, Force: in.Force}
	if draft.Stage, err = tx.EntryStage(ctx, in.WorkflowID, in.StageID); err != nil {
		return op.Task{}, err
	}
	if in.ParentID != "" {
		if draft.Parent, err = tx.Task(ctx, in.ParentID); err != nil {
			return op.Task{}, err
		}
	}
	for _, ref := range in.DependsOn {
		blocker, err := tx.Task(ctx, ref)
		if err != nil {
			return op.Task{}, err
		}
		draft.Blockers = append(draft.Blockers, blocker)
	}
	task, err := tx.CreateTask(ctx, draft)
	if err != nil {
		return op.Task{}, err
	}
	return tx.TaskView(ctx, task.ID)
}

// Get handles tasks_get.
func Get(ctx context.Context, tx *engine.Tx, in op.TaskRef) (op.Task, error) {
	task, err := tx.Task(ctx, in.ID)
	if err != nil {
		return op.Task{}, err
	}
	return tx.TaskView(ctx, task.ID)
}

// Transition handles tasks_transition.
func Transition(ctx context.Context, tx *engine.Tx, in op.TaskTransition) (op.Task, error) {
	return change(ctx, tx, in.ID, func(task *db.Task) error {
		to, err := tx.Stage(ctx, &task.WorkflowID, in.ToStageID)
		if err != nil {
			return err
		}
		return tx.Move(ctx, task, to, in.Force)
	})
}

// Transfer handles tasks_transfer.
func Transfer(ctx context.Context, tx *engine.Tx, in op.TaskTransfer) (op.Task, error) {
	return change(ctx, tx, in.ID, func(task *db.Task) error {
		to, err := tx.EntryStage(ctx, in.WorkflowID, in.StageID)
		if err != nil {
			return err
		}
		if to.WorkflowID == task.WorkflowID {
			return op.Invalid("workflow_id", "workflow_id is the workflow that %s is in; move it there with tasks_transition", task.Key)
		}
		return tx.Move(ctx, task, to, in.Force)
	})
}

// Resolve handles tasks_resolve.
func Resolve(ctx context.Context, tx *engine.Tx, in op.TaskResolve) (op.Task, error) {
	return change(ctx, tx, in.ID, func(task *db.Task) error {
		return tx.Resolve(ctx, task, cmp.Or(in.Resolution, op.ResolutionCompleted))
	})
}

// Unresolve handles tasks_unresolve.
func Unresolve(ctx context.Context, tx *engine.Tx, in op.TaskRef) (op.Task, error) {
	return change(ctx, tx, in.ID, func(task *db.Task) error { return tx.Unresolve(ctx, task) })
}

// Archive handles tasks_archive.
func Archive(ctx context.Context, tx *engine.Tx, in op.TaskRef) (op.Task, error) {
	return change(ctx, tx, in.ID, func(task *db.Task) error { return tx.Archive(ctx, task) })
}

// Unarchive handles tasks_unarchive.
func Unarchive(ctx context.Context, tx *engine.Tx, in op.TaskRef) (op.Task, error) {
	return change(ctx, tx, in.ID, func(task *db.Task) error { return tx.Unarchive(ctx, task) })
}
