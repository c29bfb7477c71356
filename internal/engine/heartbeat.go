package engine

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

// beaters remembers, by the end of its id, who each lease's worker is. A lease that finds its slot
// taken by another is only read again.
type beaters [1 << 14]atomic.Pointer[db.Lease]

func (b *beaters) slot(leaseID int64) *atomic.Pointer[db.Lease] {
	return &b[uint64(leaseID)%uint64(len(b))]
}

// AuthenticateBeat is Authenticate for a heartbeat, whose own statement finds out whether the token
// still counts. The caller's lease may have no state, so it is good for no other call.
func (e *Engine) AuthenticateBeat(ctx context.Context, token string) (Caller, error) {
	if known := e.beaters.slot(leaseIDIn(token)).Load(); known != nil && e.isTokenOf(known, token) {
		return Caller{Lease: known}, nil
	}
	caller, err := e.Authenticate(ctx, token)
	if l := caller.Lease; err == nil && l != nil {
		e.beaters.slot(l.ID).Store(&db.Lease{ID: l.ID, SpaceID: l.SpaceID, PoolID: l.PoolID, Attempt: l.Attempt, TokenNonce: l.TokenNonce})
	}
	return caller, err
}

// turn is one dispatch of a lease.
type turn struct {
	leaseID int64
	nonce   string
}

type beat struct {
	turn
	progress string
}

// Heartbeat records that the worker is alive, with no lock and on connections of its own.
func (tx *Tx) Heartbeat(ctx context.Context, lease *db.Lease, progress string) (op.Control, error) {
	ours := turn{lease.ID, lease.TokenNonce}
	leases, err := tx.Engine.beats.Do(ctx, beat{ours, progress})
	i := slices.IndexFunc(leases, func(row db.LeasePulsesRecordRow) bool { return turn{row.ID, row.TokenNonce} == ours })
	if err != nil || i < 0 {
		return "", cmp.Or[error](err, errUnknownToken)
	}
	state := op.LeaseState(leases[i].State)
	if err := RequireWorking(&db.Lease{ID: lease.ID, State: state}); err != nil {
		return "", err
	}
	return rules.Control(state, *leases[i].ExpiresAt, tx.Now), nil
}

// HeartbeatInterval is how often workers are told to beat.
func (e *Engine) HeartbeatInterval() time.Duration { return e.HeartbeatTimeout / 8 }

func (e *Engine) recordBeats(ctx context.Context, beats []beat) ([]db.LeasePulsesRecordRow, error) {
	latest := make(map[turn]string, len(beats))
	for _, b := range beats {
		latest[b.turn] = cmp.Or(b.progress, latest[b.turn])
	}
	now := e.Now()
	// With a beat every eighth of the timeout, Temporal hears of one at least every half.
	record := db.LeasePulsesRecordParams{Now: now, ForwardIfBefore: now.Add(-3 * e.HeartbeatInterval())}
	for turn, progress := range latest {
		record.LeaseIDs, record.Nonces = append(record.LeaseIDs, turn.leaseID), append(record.Nonces, turn.nonce)
		record.Progress = append(record.Progress, progress)
	}
	pulses := db.New(e.Store.Pulses)
	leases, err := pulses.LeasePulsesRecord(ctx, record)
	var messages []Message
	for _, lease := range leases {
		if lease.Forward {
			messages = append(messages, Message{Kind: LeaseMessage, SubjectID: lease.ID, Signal: HeartbeatSignal})
		}
	}
	if err != nil || len(messages) == 0 {
		return leases, err
	}
	defer e.Bus.Publish(TopicOutbox)
	return leases, putMessages(ctx, pulses, messages...)
}
