package engine

import (
	"context"
	"fmt"
	"slices"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

// holdTask places one of Cadence's own holds, which replaces an advisory hold but never a blocking one.
// A brake locks the blocking hold that it finds, which a worker could otherwise take off.
func (tx *Tx) holdTask(ctx context.Context, task *db.Task, hold *op.Hold) error {
	if task.ArchivedAt != nil {
		return nil
	}
	if task.Hold.Blocks() {
		task.Hold = new(*task.Hold)
		task.Hold.Locked = task.Hold.Locked || hold.Locked
		return tx.storeTask(ctx, task)
	}
	defer tx.actAsSystem()()
	return tx.placeHold(ctx, task, hold)
}

func (tx *Tx) placeHold(ctx context.Context, task *db.Task, hold *op.Hold) error {
	placed := *hold
	placed.By, placed.At = tx.actor, tx.Now
	task.Hold = &placed
	tx.Note(task.ID, op.HoldPlaced, op.EntryData{
		Summary:  fmt.Sprintf("placed a hold (%s): %s", hold.Kind, hold.Reason),
		HoldKind: hold.Kind, Reason: hold.Reason, Cause: hold.Cause, PoolID: op.Value(hold.PoolID),
	})
	return tx.storeTask(ctx, task)
}

// SetHold places a person's or a worker's hold, in place of any other.
func (tx *Tx) SetHold(ctx context.Context, task *db.Task, kind op.HoldKind, reason string, locked bool) error {
	if err := tx.requireMovable(task); err != nil {
		return err
	}
	if locked && tx.Caller.User == nil {
		return op.Forbidden("only a person can lock a hold")
	}
	if locked && kind != op.HoldBlocking {
		return op.Invalid("locked", "only a blocking hold can be locked")
	}
	hold := &op.Hold{Kind: kind, Reason: reason, Locked: locked, Cause: op.CauseManual}
	if lease := tx.Caller.Lease; lease != nil {
		hold.PoolID = &lease.PoolID
	}
	tx.Follow(task.ID)
	replaced := task.Hold
	if err := tx.placeHold(ctx, task, hold); err != nil {
		return err
	}
	return tx.afterHold(ctx, task, replaced)
}

func (tx *Tx) requireUnlocked(task *db.Task) error {
	if task.Hold != nil && task.Hold.Locked && tx.Caller.Lease != nil {
		return op.Forbidden("task %s has a locked hold, which waits for a person: %s", task.Key, task.Hold.Reason)
	}
	return nil
}

// dropHold takes the hold off, for the caller to save.
func (tx *Tx) dropHold(ctx context.Context, task *db.Task) error {
	if task.Hold == nil {
		return nil
	}
	if task.Hold.Blocks() && tx.Caller.User == nil {
		return op.Forbidden("only a person can clear a blocking hold")
	}
	return tx.liftHold(ctx, task)
}

func (tx *Tx) liftHold(ctx context.Context, task *db.Task) error {
	hold := task.Hold
	task.Hold, task.SentinelErrors = nil, 0
	tx.Note(task.ID, op.HoldCleared, op.EntryData{Summary: "cleared the hold", HoldKind: hold.Kind, Reason: hold.Reason, Cause: hold.Cause})
	if hold.Is(op.CauseReentry) {
		if err := tx.DB.StageEntriesRestart(ctx, task.ID); err != nil {
			return err
		}
	}
	return tx.afterHold(ctx, task, hold)
}

// ClearHold clears the task's hold and every pool's lost leases, and dispatches it again.
func (tx *Tx) ClearHold(ctx context.Context, task *db.Task) error {
	if err := RequireUnarchived(task); err != nil || task.Hold == nil {
		return err
	}
	if err := tx.dropHold(ctx, task); err != nil {
		return err
	}
	if err := tx.DB.PoolLossesReset(ctx, task.ID, 0); err != nil {
		return err
	}
	return tx.oweAssignments(ctx, task)
}

// Nudge clears any hold and dispatches the task again. Lost leases stay counted.
func (tx *Tx) Nudge(ctx context.Context, task *db.Task) error {
	if err := RequireUnarchived(task); err != nil {
		return err
	}
	if err := tx.dropHold(ctx, task); err != nil {
		return err
	}
	tx.Note(task.ID, op.TaskNudged, op.EntryData{Summary: "nudged"})
	return tx.oweAssignments(ctx, task)
}

// DispatchPool clears any hold, and with it one pool's lost leases, and starts that pool on the task.
func (tx *Tx) DispatchPool(ctx context.Context, task *db.Task, pool db.Pool) error {
	held := task.Hold != nil
	if err := tx.dropHold(ctx, task); err != nil {
		return err
	}
	stay, err := tx.Stay(ctx, task)
	if err != nil {
		return err
	}
	if err := Refusal(stay.Suppression()); err != nil {
		return err
	}
	if _, err := tx.Mint(ctx, Order{PoolID: pool.ID, Subject: TaskSubject(task), Origin: op.OriginAssignment}); err != nil || !held {
		return err
	}
	if err := tx.DB.PoolLossesReset(ctx, task.ID, pool.ID); err != nil {
		return err
	}
	if err := tx.DB.PoolLossesUnblock(ctx, task.ID); err != nil {
		return err
	}
	// Another pool that is still out of attempts will hold the task again. Leaving that to the
	// sweep gives the dispatched worker time to start.
	if !slices.ContainsFunc(stay.Pools, func(other rules.PoolWork) bool { return other.ID != pool.ID && other.OutOfAttempts(tx.Now) }) {
		tx.Follow(task.ID)
	}
	return tx.storeTask(ctx, task)
}
