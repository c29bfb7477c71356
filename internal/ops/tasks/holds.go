package tasks

import (
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

const holdsPerCall = 500

// SetHold handles tasks_set_hold.
func SetHold(ctx context.Context, tx *engine.Tx, in op.HoldSet) (op.Task, error) {
	return change(ctx, tx, in.ID, func(task *db.Task) error { return tx.SetHold(ctx, task, in.Kind, in.Reason, in.Locked) })
}

// ClearHold handles tasks_clear_hold.
func ClearHold(ctx context.Context, tx *engine.Tx, in op.TaskRef) (op.Task, error) {
	return change(ctx, tx, in.ID, func(task *db.Task) error { return tx.ClearHold(ctx, task) })
}

// ClearHolds handles tasks_clear_holds.
func ClearHolds(ctx context.Context, tx *engine.Tx, in op.HoldsClear) (op.HoldsCleared, error) {
	if in.PoolID == "" && in.Cause == "" {
		return op.HoldsCleared{}, op.Invalid("cause", "give a pool_id, a cause or both")
	}
	held, err := paging.List(op.Page{Limit: holdsPerCall, Cursor: in.Cursor}, func(w paging.Window) ([]int64, error) {
		params := db.TaskIDsHeldParams{SpaceID: tx.Space.ID, AfterID: w.After, Cause: string(in.Cause), MaxRows: w.Rows()}
		if in.PoolID != "" {
			pool, err := tx.Pool(ctx, in.PoolID)
			if err != nil {
				return nil, err
			}
			params.PoolID = pool.ID
		}
		return tx.DB.TaskIDsHeld(ctx, params)
	}, func(id int64) (int64, op.Ref) { return id, op.ID(id) })
	if err != nil {
		return op.HoldsCleared{}, err
	}
	for _, ref := range held.Items {
		task, err := tx.ActOn(ctx, ref)
		if err != nil {
			return op.HoldsCleared{}, err
		}
		if err := tx.ClearHold(ctx, task); err != nil {
			return op.HoldsCleared{}, err
		}
	}
	return op.HoldsCleared{Cleared: len(held.Items), NextCursor: held.NextCursor}, nil
}

// Nudge handles tasks_nudge.
func Nudge(ctx context.Context, tx *engine.Tx, in op.TaskRef) (op.Task, error) {
	return change(ctx, tx, in.ID, func(task *db.Task) error { return tx.Nudge(ctx, task) })
}

// DispatchPool handles tasks_dispatch_pool.
func DispatchPool(ctx context.Context, tx *engine.Tx, in op.TaskPool) (op.Task, error) {
	return changeWithPool(ctx, tx, in, tx.DispatchPool)
}

// DispatchUnblock handles tasks_dispatch_unblock.
func DispatchUnblock(ctx context.Context, tx *engine.Tx, in op.TaskPool) (op.Task, error) {
	return changeWithPool(ctx, tx, in, tx.UnblockPool)
}

func changeWithPool(ctx context.Context, tx *engine.Tx, in op.TaskPool, act func(context.Context, *db.Task, db.Pool) error) (op.Task, error) {
	return change(ctx, tx, in.ID, func(task *db.Task) error {
		pool, err := tx.Pool(ctx, in.PoolID)
		if err != nil {
			return err
		}
		return act(ctx, task, pool)
	})
}
