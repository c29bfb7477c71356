package engine

import (
	"context"
	"encoding/json"
	"time"

	"cadence/api/op"
	"cadence/db"
)

// acquirePoll covers a wake-up that another replica failed to pass on.
const acquirePoll = 2 * time.Second

// Acquire admits an external pool's next lease for the worker that asks, waiting that long for one.
func (tx *Tx) Acquire(ctx context.Context, pool db.Pool, wait time.Duration) (op.Acquired, error) {
	if pool.Runtime != op.RuntimeExternal {
		return op.Acquired{}, op.Conflict("not_external", "pool %s runs its workers in containers; only an external pool's leases can be acquired", pool.Name)
	}
	acquired, err := tx.awaitLease(ctx, pool.ID, wait)
	if err != nil || acquired.Lease != nil {
		return acquired, err
	}
	// An earlier try of this call may have committed meanwhile. Nobody else has that lease's token.
	earlier, err := tx.Engine.Recall(ctx, tx.Call)
	if earlier != nil {
		err = json.Unmarshal(earlier, &acquired)
	}
	return acquired, err
}

func (tx *Tx) awaitLease(ctx context.Context, poolID int64, wait time.Duration) (op.Acquired, error) {
	if wait == 0 {
		return tx.tryAcquire(ctx, poolID)
	}
	patience, cancel := tx.Engine.Patience(ctx, wait)
	defer cancel()

	// Askers wait one behind another, so that a new lease wakes one of them and not all.
	turnstile, _ := tx.Engine.turnstiles.LoadOrStore(poolID, make(chan struct{}, 1))
	turn := turnstile.(chan struct{})
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-patience.Done():
		return op.Acquired{}, nil
	}
	waiter := tx.Engine.Bus.Subscribe(poolTopic(poolID), topicRoom)
	defer waiter.Close()
	for {
		acquired, err := tx.tryAcquire(ctx, poolID)
		if err != nil || acquired.Lease != nil || !waiter.Wait(patience, acquirePoll) {
			return acquired, err
		}
	}
}

func (tx *Tx) tryAcquire(ctx context.Context, poolID int64) (acquired op.Acquired, err error) {
	if hasWork, err := tx.DB.LeaseQueueHasWork(ctx, poolID); err != nil || !hasWork {
		return acquired, err
	}
	err = tx.Locked(ctx, func(tx *Tx) error {
		lease, err := tx.dispatchNextOf(ctx, poolID)
		if err != nil {
			return err
		}
		if err := tx.reviewUnfit(ctx, poolID); err != nil || lease == nil {
			return err
		}
		view, err := tx.LeaseView(ctx, lease.ID)
		if err != nil {
			return err
		}
		acquired = op.Acquired{Lease: &view, Token: new(tx.Engine.leaseToken(lease))}
		return tx.Remember(ctx, acquired)
	})
	return acquired, err
}

// dispatchNextOf goes on past leases that fail to spin up.
func (tx *Tx) dispatchNextOf(ctx context.Context, poolID int64) (*db.Lease, error) {
	defer tx.actAsSystem()()
	for tx.admitted < batch {
		lease, err := tx.nextInLine(ctx, tx.Space, poolID)
		if err != nil || lease == nil {
			return nil, err
		}
		if yielded, err := tx.yieldToOlderSpace(ctx, lease); err != nil || yielded {
			return nil, err
		}
		if err := tx.dispatch(ctx, lease); err != nil || lease.State == op.LeaseDispatched {
			return lease, err
		}
	}
	tx.Wake(poolTopic(poolID))
	return nil, nil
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
