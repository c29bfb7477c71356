package rules

import (
	"time"

	"cadence/api/op"
)

const (
	// MaxLosses is how many of a pool's leases may be lost at a subject before Cadence gives up.
	MaxLosses = 3
	// RecoveryWindow is how long after a loss the pool is still started again.
	RecoveryWindow = 24 * time.Hour
)

// Recovery is what to do about the pools whose last lease was lost.
type Recovery struct {
	// Restart are the pools to start again, and Block those that have now run out of attempts.
	Restart, Block []int64
}

func (p PoolWork) lost() bool { return p.Last == op.LeaseLost && !p.Active }

func (p PoolWork) recoverable(now time.Time) bool {
	return p.lost() && !p.Archived && now.Sub(p.LastEndedAt) < RecoveryWindow
}

// Restarts reports whether the pool's lost lease is to be followed by another. At a workflow or
// space subject this is the whole decision.
func (p PoolWork) Restarts(now time.Time) bool { return p.recoverable(now) && p.Losses < MaxLosses }

// OutOfAttempts reports whether only the count of its losses keeps the pool from being started again.
func (p PoolWork) OutOfAttempts(now time.Time) bool { return p.recoverable(now) && !p.Restarts(now) }

// Recovery decides for the task's lost leases.
func (s Stay) Recovery() Recovery {
	var recovery Recovery
	if s.Task.Archived || s.Task.ResolvedByHand {
		return recovery
	}
	for _, pool := range s.staff() {
		if pool.Restarts(s.Now) {
			recovery.Restart = append(recovery.Restart, pool.ID)
		} else if pool.OutOfAttempts(s.Now) && !pool.Blocked {
			recovery.Block = append(recovery.Block, pool.ID)
		}
	}
	// The hold that a block places stops the other pools too.
	if len(recovery.Block) > 0 || len(s.Suppression()) > 0 {
		recovery.Restart = nil
	}
	return recovery
}
