package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"cadence/api/op"
)

// DefaultRateLimit is how long a rate limit is taken to last when the vendor does not say.
const DefaultRateLimit = time.Minute

// LLMToken is what decides whether a token can be served in one space.
type LLMToken struct {
	ID                  int64
	Revoked, Unreadable bool
	// Limit is nil if there is none. Spent counts the limit's present period, which lasts until PeriodEnd.
	Limit     *MicroUSD
	Spent     MicroUSD
	PeriodEnd time.Time
	// Unpriced means that the space has used the token, in that period, at a price that is not known.
	Unpriced bool
	// Verdict is the vendor's word to one of the space's workers, if it still stands.
	Verdict          op.VendorVerdict
	RateLimitedUntil time.Time
	// LastTurn rises each time that any token is served. It is zero for one that never was.
	LastTurn int64
}

// State says that the token is usable, or gives the most lasting reason why it is not.
func (t LLMToken) State() op.LLMTokenState {
	switch {
	case t.Revoked:
		return op.LLMTokenRevoked
	case t.Unreadable:
		return op.LLMTokenUnreadable
	case t.Verdict == op.VendorRejected, t.Verdict == op.VendorOutOfCredit:
		return op.LLMTokenState(t.Verdict)
	case t.Limit != nil && t.Spent >= *t.Limit:
		return op.LLMTokenOverLimit
	case t.Limit != nil && t.Unpriced:
		return op.LLMTokenUnpriced
	case t.Verdict == op.VendorRateLimited:
		return op.LLMTokenRateLimited
	default:
		return op.LLMTokenUsable
	}
}

// NextLLMToken returns the index of the usable token that was served least recently, or -1.
func NextLLMToken(tokens []LLMToken) int {
	next := -1
	for i, token := range tokens {
		if token.State() == op.LLMTokenUsable && (next < 0 || token.LastTurn < tokens[next].LastTurn) {
			next = i
		}
	}
	return next
}

var llmTokenTroubles = map[op.LLMTokenState]string{
	op.LLMTokenUnreadable:  "cannot be decrypted (restore the encryption key, or replace the token)",
	op.LLMTokenOverLimit:   "has reached its limit (raise or clear the limit)",
	op.LLMTokenUnpriced:    "has a limit, and usage with no known price (price the model and release the token, or clear the limit)",
	op.LLMTokenRateLimited: "is rate limited by the vendor (wait, or add a token)",
	op.LLMTokenOutOfCredit: "is out of credit (top up the account, then release the token)",
	op.LLMTokenRejected:    "was rejected by the vendor (replace the token, or release it)",
}

// WhyNoLLMToken says what keeps each of a registration's tokens from being served, and what to do.
// It continues a sentence that has named the registration.
func WhyNoLLMToken(tokens []LLMToken) string {
	const named = 5
	live := slices.DeleteFunc(slices.Clone(tokens), func(t LLMToken) bool { return t.Revoked })
	if len(live) == 0 {
		return "has no live token; add one with llm_tokens_create"
	}
	var troubles []string
	for _, token := range live[:min(len(live), named)] {
		troubles = append(troubles, fmt.Sprintf("token %d %s", token.ID, llmTokenTroubles[token.State()]))
	}
	if len(live) > named {
		troubles = append(troubles, fmt.Sprintf("llm_tokens_list shows %d more", len(live)-named))
	}
	return "has no usable token: " + strings.Join(troubles, "; ")
}
