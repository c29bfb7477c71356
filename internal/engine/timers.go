package engine

import (
	"context"
	"fmt"
	"time"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

// Standing is all that a lease's Temporal workflow needs to know. It holds no text of users'.
type Standing struct {
	State   op.LeaseState
	Attempt int32
	// HasContainer is true from a container lease's dispatch until its container has stopped.
	HasContainer bool
	// WorkerStarted is true once that container is known to have run.
	WorkerStarted bool
	// NextAlarm is what will happen to the lease in NextAlarmIn if nothing else does. Zero means nothing.
	NextAlarm   string
	NextAlarmIn time.Duration
}

// Finished reports whether nothing is left to do for the lease.
func (s Standing) Finished() bool { return s.State.Ended() && !s.HasContainer }

// PulseInterval is how often a server must call Pulse.
func (e *Engine) PulseInterval() time.Duration { return min(e.HeartbeatInterval(), 5*time.Second) }

func (e *Engine) outageIfBefore(now time.Time) time.Time { return now.Add(-3 * e.PulseInterval()) }

// Pulse records that a server is up and can reach the database, so that time in which none could
// is not held against workers. A server that has just started counts that as an outage's end.
func (e *Engine) Pulse(ctx context.Context, justStarted bool) error {
	now := e.Now()
	since := e.outageIfBefore(now)
	if justStarted {
		since = now
	}
	return db.New(e.Store.Pulses).InstancePulse(ctx, since, now)
}

func (e *Engine) clockOf(row db.LeaseClockRow, now time.Time) rules.Clock {
	lease, upSince := row.Lease, op.Value(row.UpSince)
	if row.AliveAt != nil && row.AliveAt.Before(e.outageIfBefore(now)) {
		// An outage has only just ended, and no pulse has recorded that yet.
		upSince = now
	}
	return rules.Clock{
		State: lease.State, ExpiresAt: op.Value(lease.ExpiresAt), WorkerStartedAt: op.Value(lease.WorkerStartedAt),
		ClaimedAt: op.Value(lease.ClaimedAt), BeatAt: op.Value(row.BeatAt), CancelDeadline: op.Value(lease.CancelDeadline),
		DeferredUntil: op.Value(lease.DeferredUntil), UpSince: upSince, HeartbeatTimeout: e.HeartbeatTimeout, ClaimTimeout: e.ClaimTimeout,
	}
}

// CheckLease acts on the lease's alarm if one is due, and says where the lease then stands.
func (e *Engine) CheckLease(ctx context.Context, leaseID int64) (Standing, error) {
	for {
		row, err := e.Reader().LeaseClock(ctx, leaseID)
		if err != nil {
			return Standing{}, err
		}
		now, lease := e.Now(), row.Lease
		alarm, at := e.clockOf(row, now).Next()
		if alarm != rules.NoAlarm && !now.Before(at) {
			if err := e.AsSystem(ctx, lease.SpaceID, func(tx *Tx) error { return tx.soundIfDue(ctx, leaseID) }); err != nil {
				return Standing{}, err
			}
			continue
		}
		standing := Standing{
			State: lease.State, Attempt: lease.Attempt,
			HasContainer: lease.HoldsRoom && lease.Runtime == op.RuntimeContainer, WorkerStarted: workerStarted(&lease),
		}
		if alarm != rules.NoAlarm {
			standing.NextAlarm, standing.NextAlarmIn = string(alarm), at.Sub(now)
		}
		return standing, nil
	}
}

func (tx *Tx) soundIfDue(ctx context.Context, leaseIDs ...int64) error {
	for _, id := range leaseIDs {
		row, err := tx.DB.LeaseClock(ctx, id)
		if err != nil {
			return err
		}
		if err := tx.sound(ctx, &row.Lease, tx.Engine.clockOf(row, tx.Now).Due(tx.Now)); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) sound(ctx context.Context, lease *db.Lease, alarm rules.Alarm) error {
	switch alarm {
	case rules.CapReached:
		return tx.endBadly(ctx, lease, op.LeaseKilled, op.CauseLeaseKilled, fmt.Sprintf("exceeded its max lifetime of %ds", *lease.MaxLifetimeSeconds))
	case rules.NeverClaimed:
		return tx.lose(ctx, lease, fmt.Sprintf("its worker did not claim it within %s", tx.Engine.ClaimTimeout))
	case rules.WentSilent:
		return tx.lose(ctx, lease, fmt.Sprintf("no heartbeat for %s", tx.Engine.HeartbeatTimeout))
	case rules.CancelOverdue:
		return tx.finishCancel(ctx, lease)
	case rules.DeferralOver:
		tx.queueChanged(lease)
		return tx.advance(ctx, lease, op.LeasePending, "")
	default:
		return nil
	}
}
