package engine

import (
	"context"
	"time"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

// tokenOutage returns what the lease would wait for, or nil if its pool does not wait for tokens, a
// token can be served, or only a person can bring one back.
func (tx *Tx) tokenOutage(ctx context.Context, lease *db.Lease, pool *db.Pool) (*rules.TokenOutage, error) {
	if !pool.WaitForLLMToken {
		return nil, nil
	}
	spec, err := tx.specOf(ctx, lease)
	if err != nil || spec.LLMVendor == nil {
		return nil, err
	}
	supply, err := tx.llmSupply(ctx, lease.SpaceID, *spec.LLMVendor, lease.Runtime)
	if err != nil || supply.backAt.IsZero() {
		return nil, err
	}
	return &rules.TokenOutage{Vendor: *spec.LLMVendor, Until: supply.backAt}, nil
}

// firstWithLLMToken returns the head of a pool's queue or, if that waits for a token, the first lease
// behind it that does not. There can be one only after a repin, so only then is the queue walked.
func (tx *Tx) firstWithLLMToken(ctx context.Context, head db.LeaseQueueHeadsRow, room rules.Room) (*db.LeaseQueueHeadsRow, error) {
	behind := db.LeaseQueueHeadsParams{SpaceID: head.Pool.SpaceID, PoolID: head.Pool.ID, FreeMillicpus: room.Free()}
	for {
		if waits, err := tx.awaitsLLMToken(ctx, &head.Lease, &head.Pool); err != nil || !waits {
			return &head, err
		}
		if mixed, err := tx.DB.LeaseQueueMixesVersions(ctx, head.Pool.ID); err != nil || !mixed {
			return nil, err
		}
		behind.SkippedVersionIDs = append(behind.SkippedVersionIDs, head.Lease.WorkerVersionID)
		heads, err := tx.DB.LeaseQueueHeads(ctx, behind)
		if len(heads) == 0 {
			return nil, err
		}
		head = heads[0]
	}
}

// awaitsLLMToken reports whether the lease at the head of a pool's queue waits for a token. If it
// does, the timelines of the queue will say so, and admission runs again when the token is back.
func (tx *Tx) awaitsLLMToken(ctx context.Context, head *db.Lease, pool *db.Pool) (bool, error) {
	outage, err := tx.tokenOutage(ctx, head, pool)
	// Another space's queue is only being looked at, without its lock.
	if outage == nil || head.SpaceID != tx.Space.ID {
		return outage != nil, err
	}
	added, err := tx.DB.LLMTokenWaitAdd(ctx, tx.Space.ID, outage.Until)
	if err != nil {
		return true, err
	}
	if added > 0 {
		tx.Wake(TopicDue)
	}
	unreviewed, err := tx.DB.LeaseQueueReviewForLLMToken(ctx, pool.ID, head.WorkerVersionID)
	tx.review = tx.review || unreviewed > 0
	return true, err
}

// LLMSupplyChanged has admission look again at the queues that wait for a token, after a
// registration or a token was changed.
func (tx *Tx) LLMSupplyChanged(ctx context.Context) error {
	tx.Wake(topicRoom)
	if tx.Space.ID != 0 {
		tx.admission = true
		return nil
	}
	tx.Wake(TopicDue)
	return tx.DB.LLMTokenWaitsEnd(ctx, nil)
}

func (e *Engine) endLLMTokenWaits(ctx context.Context) error {
	return db.New(e.Store.Writes).LLMTokenWaitsEnd(ctx, new(e.Now()))
}

// UntilDue returns how soon SweepTasks has a wait for an LLM token to end, up to a limit.
func (e *Engine) UntilDue(ctx context.Context, limit time.Duration) time.Duration {
	// A floor, so that a sweep which keeps failing is not run without a pause.
	const least = 100 * time.Millisecond
	first, err := e.Reader().LLMTokenWaitFirst(ctx)
	if err != nil {
		// Nothing waits, or the periodic sweep will find what does.
		return limit
	}
	return min(max(first.Sub(e.Now()), least), limit)
}

// rateLimitDeferral returns how long the lease's worker should defer for after a rate limit, or zero
// if its pool does not wait.
func (tx *Tx) rateLimitDeferral(ctx context.Context, lease *db.Lease) (int32, error) {
	pool, err := tx.pool(ctx, lease.PoolID)
	if err != nil || !pool.WaitForLLMToken {
		return 0, err
	}
	outage, err := tx.tokenOutage(ctx, lease, pool)
	return rules.RateLimitDeferral(op.Value(outage).Until, tx.Now), err
}
