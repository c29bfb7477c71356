package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

// OwnLease returns the caller's lease, which must be the one that it names.
func (tx *Tx) OwnLease(id int64) (*db.Lease, error) {
	if lease := tx.Caller.Lease; lease != nil && lease.ID == id {
		return lease, nil
	}
	return nil, op.Forbidden("this token is not the token of lease %d", id)
}

// RequireWorking refuses any word from a worker whose turn is over.
func RequireWorking(lease *db.Lease) error {
	switch {
	case lease.State.Working():
		return nil
	case lease.State.Ended():
		return errEnded(lease)
	default:
		return op.Conflict(op.CodeLeaseDeferred, "lease %d was deferred; it gets a new token when it is dispatched again", lease.ID)
	}
}

// RequireWithinGrace is RequireWorking for what a worker may still send shortly after its turn.
func (tx *Tx) RequireWithinGrace(lease *db.Lease) error {
	if lease.StoppedAt != nil && tx.Now.Sub(*lease.StoppedAt) <= rules.TokenGrace {
		return nil
	}
	return RequireWorking(lease)
}

// Claim starts the lease's work and gives its payload.
func (tx *Tx) Claim(ctx context.Context, lease *db.Lease) (op.Payload, error) {
	if err := tx.begin(ctx, lease); err != nil {
		return op.Payload{}, err
	}
	payload, err := tx.payload(ctx, lease)
	if err == nil {
		return payload, nil
	}
	if err := tx.failSpinUpOn(ctx, lease, err); err != nil {
		return op.Payload{}, err
	}
	return op.Payload{}, keptRefusal{op.Conflict(op.CodeLeaseEnded, "lease %d failed: %s", lease.ID, *lease.Reason)}
}

// begin is the first claim. A report or a deferral implies it, so that none gets round its checks.
func (tx *Tx) begin(ctx context.Context, lease *db.Lease) error {
	if err := RequireWorking(lease); err != nil || lease.ClaimedAt != nil {
		return err
	}
	if lease.State == op.LeaseCancelling {
		return refuseAfter(tx.finishCancel(ctx, lease), op.Conflict(op.CodeLeaseEnded, "lease %d was cancelled", lease.ID))
	}
	if lease.TaskID != nil {
		if err := tx.checkClaim(ctx, lease); err != nil {
			return err
		}
	}
	lease.ClaimedAt = &tx.Now
	return tx.advance(ctx, lease, op.LeaseRunning, "")
}

func (tx *Tx) checkClaim(ctx context.Context, lease *db.Lease) error {
	task, err := tx.task(ctx, *lease.TaskID)
	if err != nil {
		return err
	}
	if task.Hold.Blocks() {
		if err := tx.oweUndoneWork(ctx, task, lease); err != nil {
			return err
		}
		const message = "task is on hold"
		return refuseAfter(tx.EndLease(ctx, lease, op.LeaseCancelled, message, nil), op.Conflict(op.CodeTaskOnHold, message))
	}
	pool, err := tx.pool(ctx, lease.PoolID)
	if err != nil || pool.RequiresCheck == nil {
		return err
	}
	facts, err := tx.gateFacts(ctx, task)
	if err != nil {
		return err
	}
	if state := facts.Check(*pool.RequiresCheck); state != op.CheckPassed {
		refusal := op.Conflict(op.CodeCheckRequired, "the pool requires check %s, which is %s", *pool.RequiresCheck, state)
		return refuseAfter(tx.fail(ctx, lease, refusal.Message), refusal)
	}
	return nil
}

// refuseAfter refuses the call and keeps what it did, if that succeeded.
func refuseAfter(err error, refusal *op.Error) error {
	if err != nil {
		return err
	}
	return keptRefusal{refusal}
}

// Defer gives up the lease's worker and room for a while.
func (tx *Tx) Defer(ctx context.Context, lease *db.Lease, wait time.Duration, reason string) error {
	if lease.State == op.LeaseDeferred {
		return tx.RequireWithinGrace(lease)
	}
	if err := tx.begin(ctx, lease); err != nil {
		return err
	}
	if lease.State == op.LeaseCancelling {
		return tx.finishCancel(ctx, lease)
	}
	lease.DeferredSeconds += int64(wait.Seconds())
	if time.Duration(lease.DeferredSeconds)*time.Second > rules.MaxDeferral {
		return tx.fail(ctx, lease, "deferred for more than 24 hours in all")
	}
	lease.DeferredUntil = new(tx.Now.Add(wait))
	return tx.stopWorker(ctx, lease, op.LeaseDeferred, reason)
}

// Complete takes the worker's report. The first one wins, and the same one again changes nothing.
func (tx *Tx) Complete(ctx context.Context, lease *db.Lease, report op.Report) error {
	report.Outcome = cmp.Or(report.Outcome, op.Success)
	digest := sha256.Sum256(fmt.Appendf(nil, "%s %q %s", report.Outcome, report.Reason, op.Canonical(report.Details)))
	if slices.Equal(lease.ReportDigest, digest[:]) {
		return tx.RequireWithinGrace(lease)
	}
	if lease.State != op.LeaseCancelling {
		if err := tx.begin(ctx, lease); err != nil {
			return err
		}
	}
	lease.ReportDigest = digest[:]
	if len(report.Details) > 0 {
		if err := tx.later.LeaseReportCreate(ctx, lease.ID, string(report.Details)); err != nil {
			return err
		}
	}
	switch {
	case lease.State == op.LeaseCancelling:
		return tx.finishCancel(ctx, lease)
	case report.Outcome == op.Failure:
		return tx.fail(ctx, lease, report.Reason)
	}
	fault, err := tx.applyResult(ctx, lease, report.Details)
	if err != nil {
		return err
	}
	if fault != "" {
		return tx.fail(ctx, lease, fault)
	}
	return tx.EndLease(ctx, lease, op.LeaseSucceeded, report.Reason, nil)
}
