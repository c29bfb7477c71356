package leases

import (
	"context"
	"time"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
)

// Acquire handles pools_acquire.
func Acquire(ctx context.Context, tx *engine.Tx, in op.Acquire) (op.Acquired, error) {
	pool, err := tx.Pool(ctx, in.ID)
	if err != nil {
		return op.Acquired{}, err
	}
	if own := tx.Caller.Pool; own != nil && own.ID != pool.ID {
		return op.Acquired{}, op.Forbidden("this token belongs to pool %s", own.Name)
	}
	return tx.Acquire(ctx, pool, time.Duration(in.WaitSeconds)*time.Second, in.Claim)
}

// Claim handles lease_claim.
func Claim(ctx context.Context, tx *engine.Tx, in op.LeaseRef) (op.Payload, error) {
	lease, err := tx.OwnLease(in.ID)
	if err != nil {
		return op.Payload{}, err
	}
	return tx.Claim(ctx, lease)
}

// Heartbeat handles lease_heartbeat.
func Heartbeat(ctx context.Context, tx *engine.Tx, in op.Heartbeat) (op.HeartbeatReply, error) {
	lease, err := tx.OwnLease(in.ID)
	if err != nil {
		return op.HeartbeatReply{}, err
	}
	control, err := tx.Heartbeat(ctx, lease, in.Progress)
	return op.HeartbeatReply{Control: control}, err
}

// Defer handles lease_defer.
func Defer(ctx context.Context, tx *engine.Tx, in op.Deferral) (op.Lease, error) {
	return finishTurn(ctx, tx, in.ID, func(lease *db.Lease) error {
		return tx.Defer(ctx, lease, time.Duration(in.Seconds)*time.Second, in.Reason)
	})
}

// Complete handles lease_complete.
func Complete(ctx context.Context, tx *engine.Tx, in op.Report) (op.Lease, error) {
	return finishTurn(ctx, tx, in.ID, func(lease *db.Lease) error { return tx.Complete(ctx, lease, in) })
}

func finishTurn(ctx context.Context, tx *engine.Tx, id int64, finish func(*db.Lease) error) (op.Lease, error) {
	lease, err := tx.OwnLease(id)
	if err != nil {
		return op.Lease{}, err
	}
	if err := finish(lease); err != nil {
		return op.Lease{}, err
	}
	return tx.LeaseView(ctx, id)
}
