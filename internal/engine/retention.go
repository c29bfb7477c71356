package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"cadence/api/op"
	"cadence/db"
)

// Retention says for how many days things are kept. Zero keeps them for ever.
type Retention struct {
	// LogDays counts from a lease's end, and covers its log and its transcript.
	LogDays uint16
	// DeliveryDays counts from an inbound delivery's arrival, and an outbound one's last attempt.
	DeliveryDays uint16
}

const (
	// A log can be 64 MiB and an inbound event 25 MiB, so their batches are the smaller.
	pruneLeases, pruneInbound, pruneOutbound = 20, 100, 500
	// pruneFor is the longest that one run spends on each kind. A backlog is left to later runs.
	pruneFor = time.Minute
)

// Prune removes what is past its retention, in short statements that take no space's lock.
func (e *Engine) Prune(ctx context.Context, keep Retention) error {
	q := db.New(e.Store.Writes)
	return errors.Join(
		e.pruneAll(keep.LogDays, func(before time.Time) (int64, error) { return e.pruneLogs(ctx, q, before, keep.LogDays) }),
		e.pruneAll(keep.DeliveryDays, func(before time.Time) (int64, error) { return q.RetentionPruneInbound(ctx, before, pruneInbound) }),
		e.pruneAll(keep.DeliveryDays, func(before time.Time) (int64, error) { return q.RetentionPruneOutbound(ctx, before, pruneOutbound) }),
	)
}

func (e *Engine) pruneAll(days uint16, batch func(before time.Time) (pruned int64, _ error)) error {
	began := e.Now()
	for days > 0 && e.Now().Sub(began) < pruneFor {
		if pruned, err := batch(began.AddDate(0, 0, -int(days))); err != nil || pruned == 0 {
			return err
		}
	}
	return nil
}

// pruneLogs goes through leases in the order in which they ended. Each step can be repeated, so it
// needs no transaction.
func (e *Engine) pruneLogs(ctx context.Context, q *db.Queries, before time.Time, days uint16) (int64, error) {
	leases, err := q.RetentionNextLeases(ctx, before, pruneLeases)
	if err != nil || len(leases) == 0 {
		return 0, err
	}
	ids := make([]int64, len(leases))
	for i, lease := range leases {
		ids[i] = lease.ID
	}
	why := fmt.Sprintf("was pruned on %s, past its retention of %d days", e.Now().Format(time.DateOnly), days)
	if err := q.RetentionPruneLogs(ctx, "[this log "+why+"]\n", ids); err != nil {
		return 0, err
	}
	notice, err := op.Marshal([]op.TranscriptEntry{{At: e.Now(), Kind: op.TranscriptNotice, Text: "this transcript " + why}})
	if err != nil {
		return 0, err
	}
	if err := q.RetentionPruneTranscripts(ctx, notice, ids); err != nil {
		return 0, err
	}
	last := leases[len(leases)-1]
	return int64(len(leases)), q.RetentionPassLease(ctx, *last.EndedAt, last.ID)
}
