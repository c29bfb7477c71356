// Package leases handles what people do with leases, and the protocol that workers speak.
package leases

import (
	"context"
	"slices"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

// List handles leases_list.
func List(ctx context.Context, tx *engine.Tx, in op.LeaseFilter) (op.List[op.Lease], error) {
	return paging.List(in.Page, func(w paging.Window) ([]op.Lease, error) {
		params := db.LeaseIDsMatchingParams{
			SpaceID: tx.Space.ID, State: string(in.State), Active: in.Active, BeforeID: w.Before(), MaxRows: w.Rows(),
		}
		if in.TaskID != "" {
			task, err := tx.Task(ctx, in.TaskID)
			if err != nil {
				return nil, err
			}
			params.TaskID = &task.ID
		}
		if in.PoolID != "" {
			pool, err := tx.Pool(ctx, in.PoolID)
			if err != nil {
				return nil, err
			}
			params.PoolID = &pool.ID
		}
		ids, err := tx.DB.Replanned().LeaseIDsMatching(ctx, params)
		if err != nil {
			return nil, err
		}
		return tx.LeaseSummaries(ctx, ids)
	}, func(lease op.Lease) (int64, op.Lease) { return lease.ID, lease })
}

// Get handles leases_get.
func Get(ctx context.Context, tx *engine.Tx, in op.LeaseRef) (op.Lease, error) {
	if _, err := tx.Lease(ctx, in.ID); err != nil {
		return op.Lease{}, err
	}
	return tx.LeaseView(ctx, in.ID)
}

// steer runs a person's act on a lease, which is also an act on its task.
func steer(ctx context.Context, tx *engine.Tx, id int64, act func(*db.Lease) error) (op.Lease, error) {
	lease, err := tx.Lease(ctx, id)
	if err != nil {
		return op.Lease{}, err
	}
	if lease.TaskID != nil {
		if _, err := tx.ActOn(ctx, op.ID(*lease.TaskID)); err != nil {
			return op.Lease{}, err
		}
	}
	if err := act(lease); err != nil {
		return op.Lease{}, err
	}
	return tx.LeaseView(ctx, id)
}

// Pause handles leases_pause.
func Pause(ctx context.Context, tx *engine.Tx, in op.LeaseRef) (op.Lease, error) {
	return steer(ctx, tx, in.ID, func(lease *db.Lease) error { return tx.SetPaused(ctx, lease, true) })
}

// Resume handles leases_resume.
func Resume(ctx context.Context, tx *engine.Tx, in op.LeaseRef) (op.Lease, error) {
	return steer(ctx, tx, in.ID, func(lease *db.Lease) error { return tx.SetPaused(ctx, lease, false) })
}

// Cancel handles leases_cancel.
func Cancel(ctx context.Context, tx *engine.Tx, in op.LeaseCancel) (op.Lease, error) {
	return steer(ctx, tx, in.ID, func(lease *db.Lease) error {
		return tx.CancelLease(ctx, lease, "cancelled by "+tx.Actor(), in.Hold == nil || *in.Hold)
	})
}

// StopSpace handles spaces_stop.
func StopSpace(ctx context.Context, tx *engine.Tx, _ op.InSpace) (op.Stopped, error) {
	paused, err := tx.DB.PoolsStop(ctx, tx.Space.ID)
	if err != nil {
		return op.Stopped{}, err
	}
	active, err := tx.DB.LeasesActiveIn(ctx, tx.Space.ID)
	if err != nil {
		return op.Stopped{}, err
	}
	for _, lease := range slices.Backward(active) {
		if err := tx.CancelLease(ctx, &lease, "the space was stopped by "+tx.Actor(), true); err != nil {
			return op.Stopped{}, err
		}
	}
	return op.Stopped{Pools: int(paused), Leases: len(active)}, tx.QueuesChanged(ctx)
}

// ResumeSpace handles spaces_resume.
func ResumeSpace(ctx context.Context, tx *engine.Tx, _ op.InSpace) (op.Stopped, error) {
	resumed, err := tx.DB.PoolsResume(ctx, tx.Space.ID)
	if err != nil {
		return op.Stopped{}, err
	}
	return op.Stopped{Pools: int(resumed)}, tx.QueuesChanged(ctx)
}
