package engine

import (
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

// runInboundQueue gives each pool that has no active lease on the task its oldest queued match.
func (tx *Tx) runInboundQueue(ctx context.Context, task *db.Task, stay *rules.Stay) error {
	if !stay.InboundQueued {
		return nil
	}
	turns, err := tx.DB.InboundQueueTurns(ctx, task.ID)
	if err != nil {
		return err
	}
	for _, turn := range turns {
		lease, err := tx.dispatchInbound(ctx, task, *stay, turn.PoolID)
		if refusal := op.AsError(err); refusal != nil {
			err = tx.failQueued(ctx, task, turn.PoolID, clip(refusal.Message))
		} else if err == nil {
			err = tx.DB.InboundMatchEnd(ctx, db.InboundMatchEndParams{ID: turn.ID, State: string(op.MatchDone), LeaseID: &lease.ID})
		}
		if err != nil {
			return err
		}
		if err := tx.refreshWork(ctx, task, stay); err != nil {
			return err
		}
	}
	return nil
}

// dispatchInbound mints a lease, or refuses. It checks what an assignment rule does, but waits for none of it.
func (tx *Tx) dispatchInbound(ctx context.Context, task *db.Task, stay rules.Stay, poolID int64) (*db.Lease, error) {
	if err := Refusal(stay.Suppression()); err != nil {
		return nil, err
	}
	minted, err := tx.Mint(ctx, Order{PoolID: poolID, Subject: TaskSubject(task), Origin: op.OriginInbound})
	if err == nil && minted.Lease == nil {
		// The cap on runaway work has just held the task.
		stay.Task.Hold = task.Hold
		return nil, Refusal(stay.Suppression())
	}
	return minted.Lease, err
}

// failQueued fails all of a pool's matches, since each one's turn would come at once and end the same way.
func (tx *Tx) failQueued(ctx context.Context, task *db.Task, poolID int64, reason string) error {
	tx.Note(task.ID, op.InboundFailed, op.EntryData{Summary: "an inbound event started no worker: " + reason, PoolID: poolID, Reason: reason})
	return tx.DB.InboundQueueFail(ctx, db.InboundQueueFailParams{TaskID: task.ID, PoolID: poolID, Reason: reason})
}
