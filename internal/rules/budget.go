package rules

import (
	"fmt"
	"strconv"
	"time"
)

// BudgetScope is what a budget adds up.
type BudgetScope int

// The scopes.
const (
	PerLease BudgetScope = iota
	PerTask
	PerDay
)

// Budget is a limit on dollars, and what has been spent against it.
type Budget struct {
	Scope BudgetScope
	// Owner is the pool's name, the task's key or the space's key.
	Owner        string
	Limit, Spent MicroUSD
}

// Passed reports whether running work must stop.
func (b Budget) Passed() bool { return b.Spent > b.Limit }

// Exhausted reports whether nothing is left for new work to spend.
func (b Budget) Exhausted() bool { return b.Spent >= b.Limit }

var budgetWords = map[BudgetScope]struct{ name, remedy string }{
	PerLease: {"the lease budget of pool %s", "clear the hold, which starts a new lease; to give that one more, first raise the pool's lease_budget_usd"},
	PerTask:  {"the task budget of %s", "raise the space's task_budget_usd, then clear the hold"},
	PerDay:   {"the daily budget of space %s", "raise the space's daily_budget_usd or wait for midnight UTC, then clear the hold"},
}

func (b Budget) name() string { return fmt.Sprintf(budgetWords[b.Scope].name, b.Owner) }

// WhySpent says that the budget has run out, and how to go on.
func (b Budget) WhySpent() string {
	return fmt.Sprintf("%s is %s, and %s has been spent. To go on, %s", b.name(), dollars(b.Limit), dollars(b.Spent), budgetWords[b.Scope].remedy)
}

// WhyUnpriced says that the budget cannot count a model's usage, and how to go on. The model is
// empty for a version that names none.
func (b Budget) WhyUnpriced(vendor, model string) string {
	if model == "" {
		return b.name() + " cannot count usage that has no price. To go on, have the worker report cost_usd, or remove the budget; then clear the hold"
	}
	return fmt.Sprintf("%s cannot count usage of %s model %s, which lacks a price. To go on, give it all its prices with llm_models_set, "+
		"or remove the budget; then clear the hold", b.name(), vendor, model)
}

// dollars shows cents, and more digits only where they would be lost.
func dollars(amount MicroUSD) string {
	const cent = 10_000
	digits := -1
	if amount%cent == 0 {
		digits = 2
	}
	return "$" + strconv.FormatFloat(USD(amount), 'f', digits, 64)
}

// Day returns the start of the UTC day in which a time falls.
func Day(at time.Time) time.Time { return at.UTC().Truncate(24 * time.Hour) }
