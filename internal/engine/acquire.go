package engine

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"cadence/api/op"
	"cadence/db"
)

// ask is a worker's call for a lease.
type ask struct {
	call   Call
	poolID int64
	claims bool
	// waited means that the call was authorised some time ago.
	waited bool
}

// Acquire admits an external pool's next lease for the worker that asks, waiting that long for one.
func (tx *Tx) Acquire(ctx context.Context, pool db.Pool, wait time.Duration, claim bool) (op.Acquired, error) {
	if pool.Runtime != op.RuntimeExternal {
		return op.Acquired{}, op.Conflict("not_external", "pool %s runs its workers in containers; only an external pool's leases can be acquired", pool.Name)
	}
	acquired, err := tx.awaitLease(ctx, ask{call: tx.Call, poolID: pool.ID, claims: claim}, wait)
	if err != nil || acquired.Lease != nil {
		return acquired, err
	}
	return tx.acquiredEarlier(ctx)
}

// acquiredEarlier gives what an earlier try of this call has committed meanwhile. Nobody else has that lease's token.
func (tx *Tx) acquiredEarlier(ctx context.Context) (acquired op.Acquired, err error) {
	earlier, err := tx.Engine.Recall(ctx, tx.Call)
	if earlier != nil {
		err = json.Unmarshal(earlier, &acquired)
	}
	return acquired, err
}

func (tx *Tx) tryAcquire(ctx context.Context, asked ask) (acquired op.Acquired, err error) {
	if hasWork, err := tx.DB.LeaseQueueHasWork(ctx, asked.poolID); err != nil || !hasWork {
		return acquired, err
	}
	if asked.waited {
		if err := tx.StillAllowed(ctx); err != nil {
			return acquired, err
		}
	}
	err = tx.Locked(ctx, func(tx *Tx) (err error) {
		acquired, err = tx.handOver(ctx, asked)
		return err
	})
	return acquired, err
}

// handOver admits the pool's next lease for the worker that asks, going on past any that end at once.
func (tx *Tx) handOver(ctx context.Context, asked ask) (acquired op.Acquired, err error) {
	for tx.admitted < batch {
		lease, err := tx.dispatchNextOf(ctx, asked.poolID)
		if err != nil || lease == nil {
			return op.Acquired{}, err
		}
		if asked.claims && lease.State.Working() {
			if acquired.Payload, err = tx.claimFor(ctx, lease); err != nil {
				return op.Acquired{}, err
			}
		}
		if !lease.State.Working() {
			continue
		}
		view := op.Value(acquired.Payload).Lease
		if !asked.claims {
			if view, err = tx.LeaseView(ctx, lease.ID); err != nil {
				return op.Acquired{}, err
			}
		}
		acquired.Lease, acquired.Token = &view, new(tx.Engine.leaseToken(lease))
		// A payload holds secrets, which must not be kept for as long as the key is.
		return acquired, tx.remember(ctx, asked.call, op.Acquired{Lease: acquired.Lease, Token: acquired.Token})
	}
	tx.Wake(poolTopic(asked.poolID))
	return op.Acquired{}, nil
}

// claimFor claims a lease as its worker would. A claim that is refused ends the lease, and gives no payload.
func (tx *Tx) claimFor(ctx context.Context, lease *db.Lease) (*op.Payload, error) {
	defer tx.actAsWorker(lease)()
	payload, err := tx.Claim(ctx, lease)
	if _, refused := errors.AsType[keptRefusal](err); refused {
		return nil, nil
	}
	return &payload, err
}

// dispatchNextOf dispatches the pool's next lease, which may fail to spin up. It gives nil if none can be admitted.
func (tx *Tx) dispatchNextOf(ctx context.Context, poolID int64) (*db.Lease, error) {
	defer tx.actAsSystem()()
	next, err := tx.nextInLine(ctx, tx.Space, poolID)
	if err != nil {
		return nil, err
	}
	if next == nil {
		return nil, tx.reviewUnfit(ctx, poolID)
	}
	if yielded, err := tx.yieldToOlderSpace(ctx, next); err != nil || yielded {
		return nil, err
	}
	if err := tx.dispatch(ctx, &next.Lease); err != nil {
		return nil, err
	}
	if roomIsLeft := next.PoolInUse+1 < int64(next.Pool.Size) && !tx.Engine.hasCeiling(tx.Space); roomIsLeft {
		return &next.Lease, nil
	}
	return &next.Lease, tx.reviewUnfit(ctx, poolID)
}

// reviewUnfit looks again at leases that were waiting only for a worker and now lack room as well.
func (tx *Tx) reviewUnfit(ctx context.Context, poolID int64) error {
	room, err := tx.room(ctx, tx.Space)
	if err != nil {
		return err
	}
	unfit, err := tx.DB.LeaseQueueReviewUnfit(ctx, poolID, room.Free())
	tx.review = tx.review || unfit > 0
	return err
}
