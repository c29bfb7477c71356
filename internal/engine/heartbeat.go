package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

type beat struct {
	lease    *db.Lease
	progress string
}

// Heartbeat records that the worker is alive, with no lock and on connections of its own.
func (tx *Tx) Heartbeat(ctx context.Context, lease *db.Lease, progress string) (op.Control, error) {
	if err := RequireWorking(lease); err != nil {
		return "", err
	}
	_, err := tx.Engine.beats.Do(ctx, beat{lease, progress})
	return rules.Control(lease.State, *lease.ExpiresAt, tx.Now), err
}

// HeartbeatInterval is how often workers are told to beat.
func (e *Engine) HeartbeatInterval() time.Duration { return e.HeartbeatTimeout / 8 }

func (e *Engine) recordBeats(ctx context.Context, beats []beat) (struct{}, error) {
	latest := map[int64]beat{}
	for _, b := range beats {
		latest[b.lease.ID] = beat{b.lease, cmp.Or(b.progress, latest[b.lease.ID].progress)}
	}
	now := e.Now()
	record := db.LeasePulsesRecordParams{
		// In one order, so that two servers cannot deadlock.
		LeaseIDs: slices.Sorted(maps.Keys(latest)), Now: now,
		// With a beat every eighth of the timeout, Temporal hears of one at least every half.
		ForwardIfBefore: now.Add(-3 * e.HeartbeatInterval()),
	}
	for _, id := range record.LeaseIDs {
		record.DispatchedAt, record.Progress = append(record.DispatchedAt, *latest[id].lease.DispatchedAt), append(record.Progress, latest[id].progress)
	}
	pulses := db.New(e.Store.Pulses)
	forwarded, err := pulses.LeasePulsesRecord(ctx, record)
	if err != nil || len(forwarded) == 0 {
		return struct{}{}, err
	}
	messages := make([]Message, len(forwarded))
	for i, id := range forwarded {
		messages[i] = Message{Kind: LeaseMessage, SubjectID: id, Signal: HeartbeatSignal}
	}
	defer e.Bus.Publish(TopicOutbox)
	return struct{}{}, putMessages(ctx, pulses, messages...)
}
