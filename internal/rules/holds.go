package rules

import (
	"fmt"
	"strings"

	"cadence/api/op"
)

const intervention = "dispatch blocked — manual intervention needed: "

func blocking(cause op.HoldCause, reason string) *op.Hold {
	return &op.Hold{Kind: op.HoldBlocking, Cause: cause, Reason: reason}
}

// Brake is a blocking hold that no worker can replace or move the task past.
func Brake(cause op.HoldCause, reason string) *op.Hold {
	hold := blocking(cause, reason)
	hold.Locked = true
	return hold
}

// LeaseHold is the hold that follows a lease that failed or was killed.
func LeaseHold(cause op.HoldCause, pool string, state op.LeaseState, reason string) *op.Hold {
	return blocking(cause, fmt.Sprintf("%s%s (lease %s: %s)", intervention, pool, state, reason))
}

// AttemptsHold is the hold that names every pool that has run out of attempts.
func AttemptsHold(pools []PoolWork) *op.Hold {
	named := make([]string, len(pools))
	for i, pool := range pools {
		named[i] = fmt.Sprintf("%s (%d attempts)", pool.Name, pool.Losses)
	}
	return blocking(op.CauseAttempts, intervention+strings.Join(named, ", "))
}

// SentinelErrorHold is the hold for a task whose evaluation keeps failing.
func SentinelErrorHold(stage string) *op.Hold {
	return blocking(op.CauseSentinelError, fmt.Sprintf(
		"sentinel evaluation failed %d times at stage %s; the server's log has the error", MaxSentinelErrors, stage))
}

// RunawayHold is the hold for work that has gone on too long with no person involved.
func RunawayHold(originKey string, limit int32) *op.Hold {
	return Brake(op.CauseRunaway, fmt.Sprintf(
		"runaway work stopped: %s and the tasks that its workers created have had %d dispatches since a person last acted on it", originKey, limit))
}
