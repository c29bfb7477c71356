package rules_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
	"cadence/internal/rules"
)

func TestWhenTheFirstLLMTokenIsBack(t *testing.T) {
	now := time.Date(2030, time.January, 31, 23, 0, 0, 0, time.UTC)
	soon, february, later := now.Add(time.Minute), now.Add(time.Hour), now.Add(2*time.Hour)
	limited := rules.LLMToken{Verdict: op.VendorRateLimited, RateLimitedUntil: soon}
	spent := rules.LLMToken{Limit: new(int64(1)), Spent: 1, PeriodEnd: rules.PeriodEnd(op.PerMonth, now)}
	both := spent
	both.Verdict, both.RateLimitedUntil = op.VendorRateLimited, later
	rejected := rules.LLMToken{Verdict: op.VendorRejected}

	for name, test := range map[string]struct {
		tokens []rules.LLMToken
		want   time.Time
	}{
		"the earliest of several":     {[]rules.LLMToken{spent, rejected, limited}, soon},
		"the month's end":             {[]rules.LLMToken{spent}, february},
		"the later of its two causes": {[]rules.LLMToken{both}, later},
		"no wait if one is usable":    {[]rules.LLMToken{limited, {}}, time.Time{}},
		"no wait for a person":        {[]rules.LLMToken{rejected}, time.Time{}},
		"no wait for a limit of zero": {[]rules.LLMToken{{Limit: new(int64(0)), PeriodEnd: february}}, time.Time{}},
	} {
		assert.Equal(t, test.want, rules.LLMTokenBackAt(test.tokens), name)
	}
}
