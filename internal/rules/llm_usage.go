package rules

import (
	"math"

	"cadence/api/op"
	"cadence/internal/rules/catalog"
)

// MicroUSD is money in millionths of a dollar, so that sums are exact.
type MicroUSD = int64

// maxCost bounds what one dispatch can cost, so that no sum overflows.
const maxCost = 1e12

// FromUSD converts dollars.
func FromUSD(usd float64) MicroUSD { return MicroUSD(math.Round(usd * 1e6)) }

// USD converts to dollars.
func USD(amount MicroUSD) float64 { return float64(amount) / 1e6 }

// LimitFromUSD converts a limit in dollars. Nil means none.
func LimitFromUSD(usd *float64) *MicroUSD {
	if usd == nil {
		return nil
	}
	return new(FromUSD(*usd))
}

// LimitInUSD converts a limit to dollars. Nil means none.
func LimitInUSD(limit *MicroUSD) *float64 {
	if limit == nil {
		return nil
	}
	return new(USD(*limit))
}

// Usage is what one dispatch of a lease has used, or several together.
type Usage struct {
	op.TokenCounts
	Cost MicroUSD
	// Unpriced means that some of it has no known price, so that Cost is only the least that it cost.
	Unpriced bool
}

// After returns the usage once a worker has reported its totals. Nothing goes down, so reports may
// be repeated or arrive out of order. Without dollars, the counts are priced at the prices given.
func (u Usage) After(counts op.TokenCounts, usd *float64, prices catalog.Prices) Usage {
	next := u
	next.TokenCounts = op.TokenCounts{
		InputTokens:      max(u.InputTokens, counts.InputTokens),
		OutputTokens:     max(u.OutputTokens, counts.OutputTokens),
		CacheReadTokens:  max(u.CacheReadTokens, counts.CacheReadTokens),
		CacheWriteTokens: max(u.CacheWriteTokens, counts.CacheWriteTokens),
	}
	grew := next.TokenCounts != u.TokenCounts
	switch {
	case usd != nil:
		next.Cost = max(u.Cost, FromUSD(*usd))
		// Dollars that came with older counts say nothing of what was used since.
		coversAll := counts == next.TokenCounts || counts == op.TokenCounts{}
		next.Unpriced = u.Unpriced && !coversAll
	case grew:
		next = next.PricedAt(prices)
	}
	return next
}

// PricedAt returns the usage with its counts priced. The cost never goes down.
func (u Usage) PricedAt(prices catalog.Prices) Usage {
	cost, unpriced := price(u.TokenCounts, prices)
	u.Cost, u.Unpriced = max(u.Cost, cost), unpriced
	return u
}

// price rounds up, so that nothing that has a price comes out free.
func price(counts op.TokenCounts, prices catalog.Prices) (cost MicroUSD, unpriced bool) {
	var sum float64
	add := func(count int64, perMillion *float64) {
		sum += float64(count) * op.Value(perMillion)
		unpriced = unpriced || (count > 0 && perMillion == nil)
	}
	add(counts.InputTokens, prices.Input)
	add(counts.OutputTokens, prices.Output)
	add(counts.CacheReadTokens, prices.CacheRead)
	add(counts.CacheWriteTokens, prices.CacheWrite)
	const floatError = 1e-6
	return MicroUSD(math.Ceil(min(sum, maxCost) - floatError)), unpriced
}

// View shows the usage to a caller.
func (u Usage) View() op.Usage {
	view := op.Usage{
		InputTokens: u.InputTokens, OutputTokens: u.OutputTokens,
		CacheReadTokens: u.CacheReadTokens, CacheWriteTokens: u.CacheWriteTokens, KnownCostUSD: USD(u.Cost),
	}
	if !u.Unpriced {
		view.CostUSD = new(USD(u.Cost))
	}
	return view
}
