package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"cadence/db"
	"cadence/internal/rules"
)

// SweepTasks does the work that is due: tasks whose time for review has come, and what
// transactions left over. It visits nothing else, however many tasks there are.
func (e *Engine) SweepTasks(ctx context.Context) error {
	if err := e.endLLMTokenWaits(ctx); err != nil {
		return err
	}
	// A space whose transaction fails is left for the next sweep, and the others go on.
	failed := map[int64]error{}
	for {
		spaceIDs, err := e.Reader().SpaceIDsWithDueWork(ctx, e.Now())
		if err != nil {
			return err
		}
		var failures []error
		for _, id := range spaceIDs {
			if failed[id] == nil {
				failed[id] = e.AsSystem(ctx, id, func(tx *Tx) error { return tx.takeDue(ctx) })
			}
			if failed[id] != nil {
				failures = append(failures, failed[id])
			}
		}
		if len(failures) == len(spaceIDs) {
			return errors.Join(failures...)
		}
	}
}

func (tx *Tx) takeDue(ctx context.Context) error {
	tx.admission = true
	if err := tx.DB.DueAdmissionsTake(ctx, tx.Space.ID); err != nil {
		return err
	}
	return tx.followDue(ctx)
}

// SweepLeases catches what a lease's own Temporal workflow has missed, starts lost leases' pools
// again where that has become possible, and offers free room to every queue.
func (e *Engine) SweepLeases(ctx context.Context) error {
	return errors.Join(e.soundOverdue(ctx), e.recoverLost(ctx), e.admitEverywhere(ctx), e.expireIdempotencyKeys(ctx), e.Open(Call{}).DropSpentSecrets(ctx))
}

func (e *Engine) soundOverdue(ctx context.Context) error {
	rows, err := e.Reader().LeaseClocks(ctx)
	now := e.Now()
	for _, row := range rows {
		if e.clockOf(db.LeaseClockRow(row), now).Due(now) != rules.NoAlarm {
			_, failure := e.CheckLease(ctx, row.Lease.ID)
			err = errors.Join(err, failure)
		}
	}
	return err
}

// CapLeeway is how long a lease's Temporal workflow has to enforce its cap before EnforceCaps does.
const CapLeeway = 500 * time.Millisecond

// EnforceCaps kills the leases that have outlived their caps because Temporal is behind or down.
func (e *Engine) EnforceCaps(ctx context.Context) error {
	spaces, err := e.Reader().LeasesPastCap(ctx, e.Now().Add(-CapLeeway))
	for _, space := range spaces {
		for ids := range slices.Chunk(space.IDs, batch) {
			err = errors.Join(err, e.AsSystem(ctx, space.SpaceID, func(tx *Tx) error { return tx.soundIfDue(ctx, ids...) }))
		}
	}
	return err
}

func (e *Engine) recoverLost(ctx context.Context) error {
	lost, err := e.Reader().LeasesLostLast(ctx, e.Now().Add(-rules.RecoveryWindow))
	for _, lease := range lost {
		err = errors.Join(err, e.AsSystem(ctx, lease.SpaceID, func(tx *Tx) error { return tx.recoverAt(ctx, &lease) }))
	}
	return err
}

// admitEverywhere is what notices that the operator has raised the instance's ceiling.
func (e *Engine) admitEverywhere(ctx context.Context) error {
	spaces, err := e.Reader().LeaseQueueSpaces(ctx)
	for _, space := range spaces {
		err = errors.Join(err, e.AsSystem(ctx, space.ID, func(tx *Tx) error { return tx.takeDue(ctx) }))
	}
	return err
}
