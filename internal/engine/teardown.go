package engine

import (
	"context"
	"fmt"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
	"cadence/internal/runtime"
)

// WorkerExited ends the lease of a container that stopped without a report.
func (e *Engine) WorkerExited(ctx context.Context, worker runtime.Worker, exit runtime.Exit) error {
	return e.withWorker(ctx, worker, func(tx *Tx, lease *db.Lease) error {
		switch {
		case !tx.Now.Before(*lease.ExpiresAt):
			return tx.sound(ctx, lease, rules.CapReached)
		case lease.State == op.LeaseCancelling:
			return tx.finishCancel(ctx, lease)
		case exit.OutOfMemory:
			return tx.fail(ctx, lease, "the worker ran out of memory; raise size.memory in its version")
		case exit.Gone:
			return tx.lose(ctx, lease, "its container is gone")
		default:
			return tx.lose(ctx, lease, fmt.Sprintf("its container exited with status %d without a report", exit.Code))
		}
	})
}

// Teardown says how to stop a worker's container, and what the record knows of it.
type Teardown struct {
	runtime.Stop
	// Started is false if no container is known to have run.
	Started bool
	// Overdue means that nothing is left to wait for: whatever remains is an orphan.
	Overdue bool
}

// Teardown decides how a worker is to be stopped. It is nil while it is still the worker's turn.
func (e *Engine) Teardown(ctx context.Context, worker runtime.Worker) (*Teardown, error) {
	lease, err := e.Reader().LeaseGet(ctx, worker.LeaseID)
	if db.IsNoRows(err) || (err == nil && lease.Attempt != worker.Attempt) {
		return &Teardown{Overdue: true}, nil
	}
	if err != nil || lease.State.Working() {
		return nil, err
	}
	tx := e.Open(Call{Space: db.Space{ID: lease.SpaceID}})
	pool, err := tx.pool(ctx, lease.PoolID)
	if err != nil {
		return nil, err
	}
	grace, err := tx.stopGrace(ctx, &lease)
	if err != nil {
		return nil, err
	}
	since := e.Now().Sub(op.Value(lease.StoppedAt))
	failed := lease.State == op.LeaseFailed || lease.State == op.LeaseKilled || lease.State == op.LeaseLost
	// A worker that reported or deferred knows that its turn is over, and is left to finish.
	spoke := lease.ReportDigest != nil || !lease.State.Ended()
	return &Teardown{
		Interrupt: !spoke, Grace: max(0, grace-since), Keep: pool.Debug && failed && since < rules.DebugKeep,
		Started: workerStarted(&lease),
		Overdue: !lease.HoldsRoom || since > rules.TokenGrace,
	}, nil
}

// WorkerStopped frees the room of a container that has stopped.
func (e *Engine) WorkerStopped(ctx context.Context, worker runtime.Worker) error {
	err := e.withLease(ctx, worker.LeaseID, func(tx *Tx, lease *db.Lease) error {
		if lease.Attempt != worker.Attempt || lease.State.Working() || !lease.HoldsRoom {
			return nil
		}
		if err := tx.release(ctx, lease); err != nil {
			return err
		}
		return tx.storeLease(ctx, lease)
	})
	if db.IsNoRows(err) {
		return nil
	}
	return err
}
