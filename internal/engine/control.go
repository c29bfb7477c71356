package engine

import (
	"context"
	"fmt"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

func errEnded(lease *db.Lease) *op.Error {
	return op.Conflict(op.CodeLeaseEnded, "lease %d has ended: it is %s", lease.ID, lease.State)
}

// SetPaused pauses a running lease or resumes a paused one.
func (tx *Tx) SetPaused(ctx context.Context, lease *db.Lease, paused bool) error {
	from, to := op.LeasePaused, op.LeaseRunning
	if paused {
		from, to = to, from
	}
	switch {
	case lease.State == to:
		return nil
	case lease.State == from:
		return tx.advance(ctx, lease, to, "")
	case lease.State.Ended():
		return errEnded(lease)
	default:
		return op.Conflict("not_"+string(from), "lease %d is %s, not %s", lease.ID, lease.State, from)
	}
}

// CancelLease ends a lease that has no worker, and asks one that has to stop. With hold, its task
// is held when it ends, so that the sentinel does not take the work for done.
func (tx *Tx) CancelLease(ctx context.Context, lease *db.Lease, reason string, hold bool) error {
	if lease.State.Ended() {
		return errEnded(lease)
	}
	if hold {
		lease.CancelHolder = new(tx.actor)
	}
	switch {
	case lease.State == op.LeaseCancelling:
		return tx.storeLease(ctx, lease)
	case lease.State.Working():
		lease.CancelDeadline = new(tx.Now.Add(rules.StopGrace))
		return tx.advance(ctx, lease, op.LeaseCancelling, reason)
	default:
		lease.Reason = &reason
		return tx.finishCancel(ctx, lease)
	}
}

func (tx *Tx) finishCancel(ctx context.Context, lease *db.Lease) error {
	var hold *op.Hold
	if lease.CancelHolder != nil {
		pool, err := tx.pool(ctx, lease.PoolID)
		if err != nil {
			return err
		}
		hold = rules.Brake(op.CauseCancelled, fmt.Sprintf(
			"%s cancelled lease %d of pool %s before its work was done", *lease.CancelHolder, lease.ID, pool.Name))
	}
	return tx.EndLease(ctx, lease, op.LeaseCancelled, op.Value(lease.Reason), hold)
}
