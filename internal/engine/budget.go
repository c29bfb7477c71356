package engine

import (
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
	"cadence/internal/rules/catalog"
)

// budgetsOver returns the budgets that bind a lease, those that are hardest to get past first.
func (tx *Tx) budgetsOver(ctx context.Context, lease *db.Lease, pool *db.Pool) (budgets []rules.Budget, err error) {
	if limit := tx.Space.TaskBudgetMicroUSD; limit != nil && lease.TaskID != nil {
		task, err := tx.task(ctx, *lease.TaskID)
		if err != nil {
			return nil, err
		}
		usage, err := tx.UsageOfTask(ctx, task.ID)
		if err != nil {
			return nil, err
		}
		budgets = append(budgets, rules.Budget{Scope: rules.PerTask, Owner: task.Key, Limit: *limit, Spent: usage.Cost})
	}
	if limit := tx.Space.DailyBudgetMicroUSD; limit != nil {
		usage, err := tx.UsageToday(ctx)
		if err != nil {
			return nil, err
		}
		budgets = append(budgets, rules.Budget{Scope: rules.PerDay, Owner: tx.Space.Key, Limit: *limit, Spent: usage.Cost})
	}
	if limit := pool.LeaseBudgetMicroUSD; limit != nil {
		usage, err := tx.UsageOfLease(ctx, lease.ID)
		if err != nil {
			return nil, err
		}
		budgets = append(budgets, rules.Budget{Scope: rules.PerLease, Owner: pool.Name, Limit: *limit, Spent: usage.Cost})
	}
	return budgets, nil
}

func (tx *Tx) killForBudget(ctx context.Context, lease *db.Lease, reason string) error {
	defer tx.actAsSystem()()
	return tx.EndLease(ctx, lease, op.LeaseKilled, reason, rules.Brake(op.CauseBudget, reason))
}

// enforceBudgets follows a lease's report of its usage. The lease itself may have ended already, and
// its last usage can still put others past a budget that they share.
func (tx *Tx) enforceBudgets(ctx context.Context, lease *db.Lease, usage rules.Usage, model catalog.Model) error {
	pool, err := tx.pool(ctx, lease.PoolID)
	if err != nil {
		return err
	}
	budgets, err := tx.budgetsOver(ctx, lease, pool)
	if err != nil {
		return err
	}
	for _, budget := range budgets {
		if !budget.Passed() {
			continue
		}
		if err := tx.stopSpending(ctx, lease, budget); err != nil {
			return err
		}
	}
	if len(budgets) > 0 && usage.Unpriced && lease.State.Working() {
		return tx.killForBudget(ctx, lease, budgets[0].WhyUnpriced(model.Vendor, model.Name))
	}
	return nil
}

// stopSpending kills every working lease that spends against one of the reporter's budgets.
func (tx *Tx) stopSpending(ctx context.Context, reporter *db.Lease, budget rules.Budget) error {
	if reporter.State.Working() {
		if err := tx.killForBudget(ctx, reporter, budget.WhySpent()); err != nil {
			return err
		}
	}
	var taskID int64
	switch budget.Scope {
	case rules.PerLease:
		return nil
	case rules.PerTask:
		taskID = *reporter.TaskID
	case rules.PerDay:
	}
	others, err := tx.DB.LeasesSpending(ctx, tx.Space.ID, taskID)
	for _, lease := range others {
		if err := tx.killForBudget(ctx, &lease, budget.WhySpent()); err != nil {
			return err
		}
	}
	return err
}

// stopIfOverBudget kills, in place of starting it, a lease that would spend where a budget has
// nothing left or cannot be counted.
func (tx *Tx) stopIfOverBudget(ctx context.Context, lease *db.Lease, pool *db.Pool) (stopped bool, err error) {
	budgets, err := tx.budgetsOver(ctx, lease, pool)
	if err != nil || len(budgets) == 0 {
		return false, err
	}
	// Tests and merges cost nothing, so a task whose budget is spent can still be finished.
	if pool.WorkerKind != op.Agent {
		if spends, err := tx.DB.DailyUsageExistsForPool(ctx, pool.ID); err != nil || !spends {
			return false, err
		}
	}
	reason, err := tx.whyUncountable(ctx, lease, budgets)
	if err != nil {
		return false, err
	}
	// Counting may have priced earlier usage.
	if budgets, err = tx.budgetsOver(ctx, lease, pool); err != nil {
		return false, err
	}
	for _, budget := range budgets {
		if reason == "" && budget.Exhausted() {
			reason = budget.WhySpent()
		}
	}
	if reason == "" {
		return false, nil
	}
	return true, tx.killForBudget(ctx, lease, reason)
}

// whyUncountable names a model with no price that the lease would use, or that has been used against
// one of its budgets.
func (tx *Tx) whyUncountable(ctx context.Context, lease *db.Lease, budgets []rules.Budget) (string, error) {
	model, err := tx.modelOf(ctx, lease)
	if err != nil {
		return "", err
	}
	// A CLI that does not know a model's price tends to report that it cost nothing.
	if model.Name != "" && (model.Prices.Input == nil || model.Prices.Output == nil) {
		return budgets[0].WhyUnpriced(model.Vendor, model.Name), nil
	}
	for _, budget := range budgets {
		if reason, err := tx.priceEarlierUsage(ctx, lease, budget); err != nil || reason != "" {
			return reason, err
		}
	}
	return "", nil
}

// priceEarlierUsage counts against a budget the usage that had no price when it was reported, or says
// that some still has none.
func (tx *Tx) priceEarlierUsage(ctx context.Context, lease *db.Lease, budget rules.Budget) (reason string, err error) {
	within := db.LeaseUsageUnpricedParams{SpaceID: tx.Space.ID}
	switch budget.Scope {
	case rules.PerLease:
		within.LeaseID = lease.ID
	case rules.PerTask:
		within.TaskID = *lease.TaskID
	case rules.PerDay:
		within.Since = new(rules.Day(tx.Now))
	}
	for {
		row, err := tx.DB.LeaseUsageUnpriced(ctx, within)
		if db.IsNoRows(err) {
			return "", nil
		}
		if err != nil {
			return "", err
		}
		model, err := tx.model(ctx, row.Vendor, row.Model)
		usage := usageOf(row.LeaseUsage).PricedAt(model.Prices)
		if err != nil || usage.Unpriced {
			return budget.WhyUnpriced(model.Vendor, model.Name), err
		}
		if err := tx.saveUsage(ctx, row.LeaseUsage, row.PoolID, usage, *row.LeaseUsage.ReportedAt); err != nil {
			return "", err
		}
	}
}
