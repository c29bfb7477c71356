package rules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
	"cadence/internal/rules"
	"cadence/internal/rules/catalog"
)

func TestAnLLMTokensState(t *testing.T) {
	limit := new(rules.MicroUSD(10))
	for want, tokens := range map[op.LLMTokenState][]rules.LLMToken{
		op.LLMTokenUsable:      {{}, {Spent: 99, Unpriced: true}, {Limit: limit, Spent: 9}},
		op.LLMTokenRevoked:     {{Revoked: true, Unreadable: true}},
		op.LLMTokenUnreadable:  {{Unreadable: true, Verdict: op.VendorRejected}},
		op.LLMTokenRejected:    {{Verdict: op.VendorRejected, Limit: limit, Spent: 10}},
		op.LLMTokenOutOfCredit: {{Verdict: op.VendorOutOfCredit}},
		op.LLMTokenOverLimit:   {{Limit: limit, Spent: 10, Verdict: op.VendorRateLimited}, {Limit: new(rules.MicroUSD)}},
		op.LLMTokenUnpriced:    {{Limit: limit, Unpriced: true}},
		op.LLMTokenRateLimited: {{Verdict: op.VendorRateLimited}},
	} {
		for _, token := range tokens {
			assert.Equal(t, want, token.State(), "%+v", token)
		}
	}
}

func TestUsageAfterAReport(t *testing.T) {
	prices := catalog.Prices{Input: new(0.1), Output: new(10.0)}
	counts := func(input, output, written int64) op.TokenCounts {
		return op.TokenCounts{InputTokens: input, OutputTokens: output, CacheWriteTokens: written}
	}
	unpriced := rules.Usage{TokenCounts: counts(0, 1, 5), Cost: 10, Unpriced: true}
	for name, c := range map[string]struct {
		before rules.Usage
		counts op.TokenCounts
		usd    *float64
		want   rules.Usage
	}{
		"priced from the catalogue":       {counts: counts(30, 2, 0), want: rules.Usage{TokenCounts: counts(30, 2, 0), Cost: 23}},
		"a fraction is not free":          {counts: counts(1, 0, 0), want: rules.Usage{TokenCounts: counts(1, 0, 0), Cost: 1}},
		"one price is unknown":            {counts: counts(0, 1, 5), want: unpriced},
		"dollars win":                     {counts: counts(0, 1, 5), usd: new(2.0), want: rules.Usage{TokenCounts: counts(0, 1, 5), Cost: 2e6}},
		"dollars alone settle the price":  {before: unpriced, usd: new(1.0), want: rules.Usage{TokenCounts: counts(0, 1, 5), Cost: 1e6}},
		"a late report changes nothing":   {before: unpriced, counts: counts(0, 1, 0), usd: new(0.0), want: unpriced},
		"the cost is bounded":             {counts: counts(0, 1e12, 0), want: rules.Usage{TokenCounts: counts(0, 1e12, 0), Cost: 1e12}},
		"an estimate lowers no real cost": {before: rules.Usage{Cost: 500}, counts: counts(0, 1, 0), want: rules.Usage{TokenCounts: counts(0, 1, 0), Cost: 500}},
	} {
		assert.Equal(t, c.want, c.before.After(c.counts, c.usd, prices), name)
	}
}
