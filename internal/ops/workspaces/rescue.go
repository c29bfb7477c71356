package workspaces

import (
	"context"
	"errors"
	"fmt"
	"time"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
)

const (
	// rescueRetry is the time between tries to rescue a pack, and the most that one may take.
	rescueRetry = 2 * time.Minute
	// packLife is how long they go on.
	packLife = 30 * 24 * time.Hour
)

// rescue puts a commit on a ref of its own.
func (w *workspace) rescue(ctx context.Context, leaseID int64, commit string) (*op.Rescue, error) {
	ref := fmt.Sprintf("%s%s/%d-%.12s", op.RescueRefs, w.task.Key, leaseID, commit)
	if _, err := w.Land(ctx, commit, ref, "Merge rescued work"); err != nil {
		return nil, err
	}
	return &op.Rescue{Ref: ref, Commit: commit, LeaseID: leaseID}, nil
}

func recordRescue(ctx context.Context, tx *engine.Tx, taskID int64, rescue op.Rescue) error {
	added, err := tx.DB.RescueAdd(ctx, db.RescueAddParams{
		TaskID: taskID, Ref: rescue.Ref, Head: rescue.Commit, LeaseID: rescue.LeaseID, CreatedAt: tx.Now,
	})
	if added > 0 {
		tx.Note(taskID, op.WorkRescued, op.EntryData{
			Summary: fmt.Sprintf("rescued the work of lease %d to %s", rescue.LeaseID, rescue.Ref),
			LeaseID: rescue.LeaseID, Ref: rescue.Ref, Commit: rescue.Commit,
		})
	}
	return err
}

func rescuesOf(ctx context.Context, tx *engine.Tx, taskID int64) (rescues []op.Rescue, err error) {
	rows, err := tx.DB.RescuesLatest(ctx, taskID)
	for _, row := range rows {
		rescues = append(rescues, op.Rescue{Ref: row.Ref, Commit: row.Head, LeaseID: row.LeaseID})
	}
	return rescues, err
}

// RescueStranded puts on rescue refs the work that was kept and never saved: a lost worker's last
// checkpoint, or a save that the repository did not take. A task id of zero means every task's.
func RescueStranded(ctx context.Context, e *engine.Engine, taskID int64) error {
	now := e.Now()
	packs, err := e.Reader().CheckoutPacksTakeStranded(ctx, db.CheckoutPacksTakeStrandedParams{TaskID: taskID, Now: now, NextTry: now.Add(rescueRetry)})
	for _, pack := range packs {
		err = errors.Join(err, rescuePack(ctx, e, pack))
	}
	return err
}

func rescuePack(ctx context.Context, e *engine.Engine, pack db.CheckoutPacksTakeStrandedRow) error {
	ctx, cancel := context.WithTimeout(ctx, rescueRetry)
	defer cancel()
	checkout, err := e.Open(engine.Call{}).CheckoutOf(ctx, pack.TokenHash)
	if err != nil {
		return err
	}
	tx := e.Open(engine.Call{Space: db.Space{ID: checkout.SpaceID}})
	var rescue *op.Rescue
	w, err := receive(ctx, tx, checkout, pack.Head)
	if err == nil {
		rescue, err = w.rescue(ctx, checkout.LeaseID, pack.Head)
	}
	if err != nil && tx.Now.Sub(pack.KeptAt) < packLife {
		return fmt.Errorf("lease %d: %w", checkout.LeaseID, err)
	}
	return tx.Locked(ctx, func(tx *engine.Tx) error {
		if rescue == nil {
			tx.Note(checkout.TaskID, op.WorkNotSaved, op.EntryData{
				Summary: fmt.Sprintf("gave up the work of lease %d, which the repository has not taken in 30 days", checkout.LeaseID), LeaseID: checkout.LeaseID,
			})
		} else if err := recordRescue(ctx, tx, checkout.TaskID, *rescue); err != nil {
			return err
		}
		return tx.DB.CheckoutPackDrop(ctx, checkout.ID, pack.Head)
	})
}
