package rules

import (
	"cmp"
	"time"

	"cadence/api/op"
)

// The fixed times in a lease's life.
const (
	// ExpireWarning is how long before its cap a lease's heartbeat answers expire.
	ExpireWarning = 120 * time.Second
	// StopGrace is how long a worker has to stop, once it is cancelled or its lease has ended.
	StopGrace = 30 * time.Second
	// TokenGrace is how long a stopped worker can still upload, and repeat its report.
	TokenGrace = 2 * time.Minute
	// MaxDeferral is the most that a lease may be deferred for in all.
	MaxDeferral = 24 * time.Hour
	// DebugKeep is how long a debug pool keeps a failed worker's container.
	DebugKeep = time.Hour
)

// Lifetime returns a lease's cap in seconds: its pool's, else its space's, else the platform's.
func Lifetime(kind op.WorkerKind, pool, space *int32) int32 {
	platform := int32(1800)
	if kind == op.Agent {
		platform = 14400
	}
	return cmp.Or(op.Value(pool), op.Value(space), platform)
}

// Control returns what a heartbeat answers.
func Control(state op.LeaseState, expiresAt, now time.Time) op.Control {
	switch {
	case state == op.LeaseCancelling:
		return op.ControlCancel
	case expiresAt.Sub(now) <= ExpireWarning:
		return op.ControlExpire
	case state == op.LeasePaused:
		return op.ControlPause
	default:
		return op.ControlContinue
	}
}

// Alarm is something that happens to a lease because time has passed.
type Alarm string

// The alarms.
const (
	NoAlarm       Alarm = ""
	CapReached    Alarm = "kill at the cap"
	NeverClaimed  Alarm = "lose unless claimed"
	WentSilent    Alarm = "lose unless a heartbeat comes"
	CancelOverdue Alarm = "end the cancel"
	DeferralOver  Alarm = "end the deferral"
)

// Clock is a lease's times. Those that do not apply are zero.
type Clock struct {
	State                                         op.LeaseState
	ExpiresAt, WorkerStartedAt, ClaimedAt, BeatAt time.Time
	CancelDeadline, DeferredUntil                 time.Time
	// UpSince is when the server's last outage ended. Silence before then was not the worker's.
	UpSince          time.Time
	HeartbeatTimeout time.Duration
	ClaimTimeout     time.Duration
}

// Next returns the lease's earliest alarm and its time.
func (c Clock) Next() (Alarm, time.Time) {
	alarm, at := NoAlarm, time.Time{}
	switch c.State {
	case op.LeaseDeferred:
		return DeferralOver, c.DeferredUntil
	case op.LeaseCancelling:
		alarm, at = CancelOverdue, c.CancelDeadline
	case op.LeaseRunning, op.LeasePaused:
		alarm, at = WentSilent, latest(c.ClaimedAt, c.BeatAt, c.UpSince).Add(c.HeartbeatTimeout)
	case op.LeaseDispatched:
		// Until the worker has started, as during a slow pull, only the cap runs.
		if !c.WorkerStartedAt.IsZero() {
			alarm, at = NeverClaimed, latest(c.WorkerStartedAt, c.UpSince).Add(c.ClaimTimeout)
		}
	default:
		return NoAlarm, at
	}
	if alarm == NoAlarm || !at.Before(c.ExpiresAt) {
		return CapReached, c.ExpiresAt
	}
	return alarm, at
}

// Due returns the alarm that has gone off by now, if any.
func (c Clock) Due(now time.Time) Alarm {
	if alarm, at := c.Next(); !now.Before(at) {
		return alarm
	}
	return NoAlarm
}
