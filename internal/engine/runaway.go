package engine

import (
	"cmp"
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

// ActOn returns the task that a caller is about to change. A person's act restarts its count of
// unattended dispatches.
func (tx *Tx) ActOn(ctx context.Context, ref op.Ref) (*db.Task, error) {
	task, err := tx.Task(ctx, ref)
	if err != nil || tx.Caller.User == nil || (task.UnattendedDispatches == 0 && task.OriginTaskID == nil) {
		return task, err
	}
	task.UnattendedDispatches, task.OriginTaskID = 0, nil
	return task, tx.storeTask(ctx, task)
}

// charge counts one dispatch against the task's origin. At the space's limit it holds both instead.
func (tx *Tx) charge(ctx context.Context, task *db.Task) (allowed bool, err error) {
	origin, err := tx.task(ctx, cmp.Or(op.Value(task.OriginTaskID), task.ID))
	if err != nil {
		return false, err
	}
	limit := tx.Space.MaxUnattendedDispatches
	if origin.UnattendedDispatches < limit {
		origin.UnattendedDispatches++
		return true, tx.storeTask(ctx, origin)
	}
	hold := rules.RunawayHold(origin.Key, limit)
	if err := tx.holdTask(ctx, origin, hold); err != nil {
		return false, err
	}
	return false, tx.holdTask(ctx, task, hold)
}

// chargeCreation counts a task that a worker creates against the task that the worker was leased.
func (tx *Tx) chargeCreation(ctx context.Context, created *db.Task) error {
	lease := tx.Caller.Lease
	if lease == nil || lease.TaskID == nil {
		return nil
	}
	leased, err := tx.task(ctx, *lease.TaskID)
	if err != nil {
		return err
	}
	origin, err := tx.task(ctx, cmp.Or(op.Value(leased.OriginTaskID), leased.ID))
	if err != nil {
		return err
	}
	if origin.UnattendedDispatches >= tx.Space.MaxUnattendedDispatches && origin.Hold.Blocks() {
		return op.Conflict("runaway", "%s", rules.RunawayHold(origin.Key, tx.Space.MaxUnattendedDispatches).Reason)
	}
	created.OriginTaskID = &origin.ID
	_, err = tx.charge(ctx, created)
	return err
}

func (tx *Tx) chargeLease(ctx context.Context, order Order) (allowed bool, err error) {
	task := order.Subject.Task
	if task == nil || order.Origin == op.OriginSchedule {
		return true, nil
	}
	if task.OriginTaskID != nil && !task.Hold.Blocks() {
		// Creating the task paid for its first lease.
		if leased, err := tx.DB.LeaseExistsOnTask(ctx, task.ID); err != nil || !leased {
			return true, err
		}
	}
	return tx.charge(ctx, task)
}
