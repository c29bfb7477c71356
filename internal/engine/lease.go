package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

// maxReasonBytes keeps a worker's long reason from swamping holds, lists and timelines.
const maxReasonBytes = 2000

func (tx *Tx) storeLease(ctx context.Context, lease *db.Lease) error {
	if lease.State.Ended() {
		// No later save may replace this one, or LeaseSave could not refuse a change to an ended lease.
		return tx.later.LeaseSave(ctx, db.LeaseSaveParams(*lease))
	}
	return tx.conn.Saving(db.Leases, lease.ID).LeaseSave(ctx, db.LeaseSaveParams(*lease))
}

func (tx *Tx) noteLease(lease *db.Lease, pool *db.Pool, kind op.EntryKind, data op.EntryData) {
	if lease.TaskID != nil {
		data.LeaseID, data.PoolID, data.Pool = lease.ID, pool.ID, pool.Name
		tx.Note(*lease.TaskID, kind, data)
	}
}

// advance is the one way in which a lease changes state: it stores the lease, writes the timeline
// and wakes the lease's Temporal workflow.
func (tx *Tx) advance(ctx context.Context, lease *db.Lease, state op.LeaseState, reason string) error {
	pool, err := tx.pool(ctx, lease.PoolID)
	if err != nil {
		return err
	}
	kind, word := state.Entry(), string(state)
	if lease.State == op.LeasePaused && state == op.LeaseRunning {
		kind, word = op.LeaseResumed, "resumed"
	}
	summary := fmt.Sprintf("lease %d of pool %s: %s", lease.ID, pool.Name, word)
	if reason != "" {
		summary += " (" + reason + ")"
	}
	tx.noteLease(lease, pool, kind, op.EntryData{Summary: summary, Reason: reason})
	lease.State, lease.Reason, lease.WaitingOn = state, op.Optional(reason), nil
	tx.signal(lease, word)
	return tx.storeLease(ctx, lease)
}

func (tx *Tx) signal(lease *db.Lease, word string) {
	// All that follows from these is a timer, which is at least a second away.
	onlySetsATimer := lease.State == op.LeaseRunning || (lease.State == op.LeaseDispatched && lease.Runtime == op.RuntimeExternal)
	tx.Send(Message{Kind: LeaseMessage, SubjectID: lease.ID, Signal: word, Urgent: lease.HoldsRoom, Lingers: onlySetsATimer})
	tx.Wake(LeaseTopic(lease.ID))
}

// dispatch gives an admitted lease its room, its token and its clock, or fails it if its worker
// cannot be started.
func (tx *Tx) dispatch(ctx context.Context, lease *db.Lease) error {
	tx.admitted++
	pool, err := tx.pool(ctx, lease.PoolID)
	if err != nil {
		return err
	}
	if stopped, err := tx.stopIfOverBudget(ctx, lease, pool); err != nil || stopped {
		return err
	}
	if err := tx.provision(ctx, lease); err != nil {
		return tx.failSpinUpOn(ctx, lease, err)
	}
	if lease.TaskID != nil {
		task, err := tx.task(ctx, *lease.TaskID)
		if err != nil {
			return err
		}
		lease.TaskWorkflowID = new(task.WorkflowID)
	}
	lifetime := rules.Lifetime(pool.WorkerKind, pool.MaxLifetimeSeconds, tx.Space.DefaultMaxLifetimeSeconds)
	lease.HoldsPlace, lease.HoldsRoom = true, true
	lease.Attempt, lease.TokenNonce = lease.Attempt+1, rand.Text()
	lease.MaxLifetimeSeconds, lease.DispatchedAt, lease.ExpiresAt = &lifetime, &tx.Now, new(tx.Now.Add(time.Duration(lifetime)*time.Second))
	lease.WorkerStartedAt, lease.ClaimedAt, lease.StoppedAt, lease.DeferredUntil = nil, nil, nil, nil
	if lease.Runtime == op.RuntimeExternal {
		lease.WorkerStartedAt = &tx.Now
	}
	return tx.advance(ctx, lease, op.LeaseDispatched, "")
}

// stopWorker ends the worker's turn, as the lease ends or defers. A container keeps its room until
// it has really stopped; of an external worker we can know no more than this.
func (tx *Tx) stopWorker(ctx context.Context, lease *db.Lease, state op.LeaseState, reason string) error {
	if lease.State.Working() {
		lease.StoppedAt = &tx.Now
	}
	if state.Ended() {
		lease.EndedAt = &tx.Now
	}
	if lease.Runtime == op.RuntimeExternal || !lease.HoldsRoom {
		if err := tx.release(ctx, lease); err != nil {
			return err
		}
	}
	return tx.advance(ctx, lease, state, clip(reason))
}

// release frees the lease's room and, once it has ended, its place, for the caller to store.
func (tx *Tx) release(ctx context.Context, lease *db.Lease) error {
	if !lease.HoldsPlace {
		return nil
	}
	lease.HoldsRoom, lease.HoldsPlace, lease.WaitingOn = false, lease.EndedAt == nil, nil
	tx.queueChanged(lease)
	if tx.Engine.hasCeiling(tx.Space) {
		tx.Wake(topicRoom)
	}
	return tx.later.LeaseQueueReviewSuccessor(ctx, db.LeaseQueueReviewSuccessorParams{
		PoolID: lease.PoolID, SubjectKind: lease.SubjectKind, SubjectID: lease.SubjectID,
	})
}

// EndLease ends a lease, places the hold if one is given, and has the rules look at its task.
func (tx *Tx) EndLease(ctx context.Context, lease *db.Lease, state op.LeaseState, reason string, hold *op.Hold) error {
	if err := tx.stopWorker(ctx, lease, state, reason); err != nil || lease.TaskID == nil {
		return err
	}
	tx.Follow(*lease.TaskID)
	if hold == nil {
		return nil
	}
	task, err := tx.task(ctx, *lease.TaskID)
	if err != nil {
		return err
	}
	hold.PoolID = &lease.PoolID
	return tx.holdTask(ctx, task, hold)
}

// endBadly ends a lease as failed or killed, which holds its task and is never retried.
func (tx *Tx) endBadly(ctx context.Context, lease *db.Lease, state op.LeaseState, cause op.HoldCause, reason string) error {
	pool, err := tx.pool(ctx, lease.PoolID)
	if err != nil {
		return err
	}
	return tx.EndLease(ctx, lease, state, reason, rules.LeaseHold(cause, pool.Name, state, clip(reason)))
}

func (tx *Tx) fail(ctx context.Context, lease *db.Lease, reason string) error {
	return tx.endBadly(ctx, lease, op.LeaseFailed, op.CauseLeaseFailed, cmp.Or(reason, "the worker gave no reason"))
}

func (tx *Tx) lose(ctx context.Context, lease *db.Lease, reason string) error {
	if err := tx.EndLease(ctx, lease, op.LeaseLost, reason, nil); err != nil {
		return err
	}
	if lease.TaskID != nil {
		if err := tx.DB.PoolLossAdd(ctx, *lease.TaskID, lease.PoolID); err != nil {
			return err
		}
	}
	return tx.recoverAt(ctx, lease)
}

func clip(reason string) string {
	if len(reason) <= maxReasonBytes {
		return reason
	}
	return strings.ToValidUTF8(reason[:maxReasonBytes], "") + "…"
}
