package engine

import (
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

// recoverLosses starts again the pools whose last lease on the task was lost, or holds the task.
func (tx *Tx) recoverLosses(ctx context.Context, task *db.Task, stay *rules.Stay) error {
	recovery := stay.Recovery()
	if len(recovery.Restart)+len(recovery.Block) == 0 {
		return nil
	}
	for _, poolID := range recovery.Restart {
		if _, err := tx.Mint(ctx, Order{PoolID: poolID, Subject: TaskSubject(task), Origin: op.OriginStageRule}); err != nil {
			return err
		}
	}
	for _, poolID := range recovery.Block {
		if err := tx.blockPool(ctx, task, poolID); err != nil {
			return err
		}
	}
	return tx.refreshWork(ctx, task, stay)
}

// blockPool marks a pool as out of attempts whatever hold stands, and names it in an attempts hold.
func (tx *Tx) blockPool(ctx context.Context, task *db.Task, poolID int64) error {
	if err := tx.DB.PoolLossBlock(ctx, task.ID, poolID); err != nil {
		return err
	}
	losses, err := tx.DB.PoolLossesOn(ctx, task.ID)
	if err != nil {
		return err
	}
	var blocked []rules.PoolWork
	for _, loss := range losses {
		if loss.Blocked {
			blocked = append(blocked, rules.PoolWork{Name: loss.Name, Losses: int64(loss.Losses)})
		}
	}
	hold := rules.AttemptsHold(blocked)
	hold.PoolID = &poolID
	if task.Hold.Is(op.CauseAttempts) {
		hold.Locked = task.Hold.Locked
		return tx.placeHold(ctx, task, hold)
	}
	return tx.holdTask(ctx, task, hold)
}

// recoverAt deals with a pool's lost lease at any subject.
func (tx *Tx) recoverAt(ctx context.Context, lost *db.Lease) error {
	if lost.TaskID != nil {
		tx.Follow(*lost.TaskID)
		return nil
	}
	subject := Subject{Kind: lost.SubjectKind, ID: lost.SubjectID}
	if subject.Kind == op.SubjectWorkflow {
		_, err := tx.Workflow(ctx, op.ID(subject.ID))
		if op.HasCode(err, op.CodeNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	works, err := tx.poolWork(ctx, subject, []int64{lost.PoolID})
	if err != nil {
		return err
	}
	work := works[0]
	work.Losses, err = tx.DB.LeaseCountLostAt(ctx, db.LeaseCountLostAtParams{SubjectKind: subject.Kind, SubjectID: subject.ID, PoolID: lost.PoolID})
	if err != nil || !work.Restarts(tx.Now) {
		return err
	}
	_, err = tx.Mint(ctx, Order{PoolID: lost.PoolID, Subject: subject, Origin: lost.Origin})
	return err
}

// UnblockPool forgets a pool's lost leases on the task.
func (tx *Tx) UnblockPool(ctx context.Context, task *db.Task, pool db.Pool) error {
	tx.Note(task.ID, op.PoolUnblocked, op.EntryData{Summary: "reset the lost leases of pool " + pool.Name, PoolID: pool.ID, Pool: pool.Name})
	tx.Follow(task.ID)
	return tx.DB.PoolLossesReset(ctx, task.ID, pool.ID)
}
