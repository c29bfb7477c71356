package rules

import (
	"math"
	"time"

	"cadence/api/op"
)

// LLMTokenWait is the code of the reason that a lease waits for an LLM token.
const LLMTokenWait = "llm_token"

// maxRateLimitDeferral keeps a deferred lease from missing a token that is added or released. When
// the deferral ends, the lease does the rest of its waiting in the queue.
const maxRateLimitDeferral = time.Minute

// backAt returns when a token that is held back becomes usable with no person's help, if it does.
func (t LLMToken) backAt() (at time.Time, returns bool) {
	switch state := t.State(); {
	case state == op.LLMTokenRateLimited:
		return t.RateLimitedUntil, true
	case state == op.LLMTokenOverLimit && *t.Limit > 0:
		return latest(t.PeriodEnd, t.RateLimitedUntil), true
	default:
		return at, false
	}
}

// LLMTokenBackAt returns when the first of a registration's tokens comes back, if none can be served
// now. It is zero if one can, or if none will come back by itself.
func LLMTokenBackAt(tokens []LLMToken) (first time.Time) {
	if NextLLMToken(tokens) >= 0 {
		return first
	}
	for _, token := range tokens {
		if at, returns := token.backAt(); returns && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}

// PeriodEnd returns when a token's limit next starts again.
func PeriodEnd(period op.LimitPeriod, now time.Time) time.Time {
	today := Day(now)
	if period == op.PerDay {
		return today.AddDate(0, 0, 1)
	}
	return today.AddDate(0, 1, 1-today.Day())
}

// RateLimitDeferral returns how many seconds a rate-limited worker defers for, given LLMTokenBackAt.
func RateLimitDeferral(backAt, now time.Time) int32 {
	return int32(math.Ceil(min(max(backAt.Sub(now), time.Second), maxRateLimitDeferral).Seconds()))
}

// TokenOutage is a time in which all of a vendor's tokens are held back.
type TokenOutage struct {
	Vendor string
	Until  time.Time
}

func (q Queued) llmTokenWait() Wait {
	return q.wait(op.WaitingOnLLMToken, passing(LLMTokenWait, "pool %s waits for an LLM token: every %s token is held back, and the first is free at %s",
		q.PoolName, q.Outage.Vendor, q.Outage.Until.UTC().Format(time.RFC3339)))
}
