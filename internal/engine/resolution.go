package engine

import (
	"context"

	"cadence/api/op"
	"cadence/db"
)

// Resolve closes a task where it stands. Work that has not begun never will.
func (tx *Tx) Resolve(ctx context.Context, task *db.Task, resolution op.Resolution) error {
	if err := tx.requireMovable(task); err != nil {
		return err
	}
	if err := tx.requireEarnedCompletion(ctx, task, resolution); err != nil {
		return err
	}
	if err := tx.setResolution(ctx, task, &resolution); err != nil {
		return err
	}
	err := tx.cancelLeasesOn(ctx, task, "the task was resolved", func(lease db.Lease) bool { return lease.State == op.LeasePending })
	if err != nil {
		return err
	}
	return tx.SaveTask(ctx, task)
}

// Unresolve opens a task again.
func (tx *Tx) Unresolve(ctx context.Context, task *db.Task) error {
	if err := tx.requireMovable(task); err != nil || task.Resolution == nil {
		return err
	}
	if err := tx.requireWIPRoom(ctx, task); err != nil {
		return err
	}
	if err := tx.setResolution(ctx, task, nil); err != nil {
		return err
	}
	return tx.SaveTask(ctx, task)
}

// setResolution changes the task, for the caller to save, and follows whatever waits on that.
func (tx *Tx) setResolution(ctx context.Context, task *db.Task, resolution *op.Resolution) error {
	changed := op.Value(resolution) != op.Value(task.Resolution)
	task.Resolution, task.ResolvedAt, task.ResolvedBy, task.ResolvedInStay = resolution, nil, nil, nil
	if resolution != nil {
		task.ResolvedAt, task.ResolvedBy, task.ResolvedInStay = &tx.Now, new(tx.actor), new(task.Stay)
	}
	if !changed {
		return nil
	}
	if resolution == nil {
		tx.Note(task.ID, op.TaskUnresolved, op.EntryData{Summary: "reopened"})
	} else {
		tx.Note(task.ID, op.TaskResolved, op.EntryData{Summary: "resolved as " + string(*resolution), Resolution: *resolution})
	}
	touched, err := tx.DB.TaskIDsTouchedByResolution(ctx, task.ID)
	if err != nil {
		return err
	}
	tx.Follow(task.ID)
	tx.Follow(touched...)
	return tx.leaveWIPs(ctx, task)
}

// Archive puts a task away and cancels all its leases.
func (tx *Tx) Archive(ctx context.Context, task *db.Task) error {
	if task.ArchivedAt != nil {
		return nil
	}
	task.ArchivedAt = &tx.Now
	tx.Note(task.ID, op.TaskArchived, op.EntryData{Summary: "archived"})
	if err := tx.cancelLeasesOn(ctx, task, "the task was archived", func(db.Lease) bool { return true }); err != nil {
		return err
	}
	if err := tx.leaveWIPs(ctx, task); err != nil {
		return err
	}
	return tx.SaveTask(ctx, task)
}

// Unarchive brings a task back.
func (tx *Tx) Unarchive(ctx context.Context, task *db.Task) error {
	if task.ArchivedAt == nil {
		return nil
	}
	if task.Resolution == nil {
		if err := tx.requireWIPRoom(ctx, task); err != nil {
			return err
		}
	}
	task.ArchivedAt = nil
	tx.Note(task.ID, op.TaskUnarchived, op.EntryData{Summary: "unarchived"})
	return tx.SaveTask(ctx, task)
}
