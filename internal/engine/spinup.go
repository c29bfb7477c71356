package engine

import (
	"context"
	"errors"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/runtime"
)

// failSpinUpOn fails the lease if err is a definite cause, a *runtime.Refusal, and otherwise returns err.
func (tx *Tx) failSpinUpOn(ctx context.Context, lease *db.Lease, err error) error {
	cause, definite := errors.AsType[*runtime.Refusal](err)
	if !definite {
		return err
	}
	defer tx.actAsSystem()()
	pool, err := tx.pool(ctx, lease.PoolID)
	if err != nil {
		return err
	}
	reason := "spin-up failed: " + cause.Reason
	tx.noteLease(lease, pool, op.SpinUpFailed, op.EntryData{Summary: clip(reason), Reason: clip(cause.Reason)})
	return tx.endBadly(ctx, lease, op.LeaseFailed, op.CauseSpinUpFailed, reason)
}

// withLease runs a transaction of Cadence's own on a lease, as it stands under the lock.
func (e *Engine) withLease(ctx context.Context, leaseID int64, do func(*Tx, *db.Lease) error) error {
	lease, err := e.Reader().LeaseGet(ctx, leaseID)
	if err != nil {
		return err
	}
	return e.AsSystem(ctx, lease.SpaceID, func(tx *Tx) error {
		lease, err := tx.Lease(ctx, leaseID)
		if err != nil {
			return err
		}
		return do(tx, lease)
	})
}

// withWorker is withLease for news of one dispatch, which is dropped if that worker's turn is over.
func (e *Engine) withWorker(ctx context.Context, worker runtime.Worker, do func(*Tx, *db.Lease) error) error {
	if wanted, err := e.WorkerWanted(ctx, worker); err != nil || !wanted {
		return err
	}
	return e.withLease(ctx, worker.LeaseID, func(tx *Tx, lease *db.Lease) error {
		if !isWorking(lease, worker) {
			return nil
		}
		return do(tx, lease)
	})
}

func isWorking(lease *db.Lease, worker runtime.Worker) bool {
	return lease.Attempt == worker.Attempt && lease.State.Working()
}

func workerStarted(lease *db.Lease) bool {
	return lease.WorkerStartedAt != nil || lease.ClaimedAt != nil
}

// WorkerWanted reports whether it is still that worker's turn.
func (e *Engine) WorkerWanted(ctx context.Context, worker runtime.Worker) (bool, error) {
	lease, err := e.Reader().LeaseGet(ctx, worker.LeaseID)
	return isWorking(&lease, worker), err
}

// ContainerSpec says what to start for a worker. It is nil if its turn is over, or if it has run
// already: a container that has since gone must be lost, not run again. A *runtime.Refusal says why
// nothing can be started.
func (e *Engine) ContainerSpec(ctx context.Context, worker runtime.Worker) (*runtime.Spec, error) {
	lease, err := e.Reader().LeaseGet(ctx, worker.LeaseID)
	if err != nil || !isWorking(&lease, worker) || workerStarted(&lease) {
		return nil, err
	}
	space, err := e.Reader().SpaceGet(ctx, lease.SpaceID)
	if err != nil {
		return nil, err
	}
	spec, err := e.Open(Call{Space: space}).containers(ctx, &lease)
	spec.Worker, spec.Token = worker, e.leaseToken(&lease)
	return &spec, err
}

// WorkerStarted starts the time that a container has to claim its lease.
func (e *Engine) WorkerStarted(ctx context.Context, worker runtime.Worker) error {
	return e.withWorker(ctx, worker, func(tx *Tx, lease *db.Lease) error {
		if workerStarted(lease) {
			return nil
		}
		lease.WorkerStartedAt = &tx.Now
		return tx.storeLease(ctx, lease)
	})
}

// SpinUpFailed fails a lease whose container could not be started.
func (e *Engine) SpinUpFailed(ctx context.Context, worker runtime.Worker, cause *runtime.Refusal) error {
	return e.withWorker(ctx, worker, func(tx *Tx, lease *db.Lease) error {
		switch {
		case workerStarted(lease):
			// An earlier try got it going after all.
			return nil
		case lease.State == op.LeaseCancelling:
			return tx.finishCancel(ctx, lease)
		default:
			return tx.failSpinUpOn(ctx, lease, cause)
		}
	})
}
