// Package cost handles the operations that say what work has cost.
package cost

import (
	"cmp"
	"context"
	"time"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
	"cadence/internal/rules"
)

const defaultDays = 30

// Get handles usage_get.
func Get(ctx context.Context, tx *engine.Tx, in op.SpendingQuery) (op.Spending, error) {
	switch {
	case in.LeaseID != 0 && in.TaskID != "":
		return op.Spending{}, op.Invalid("task_id", "give a lease_id or a task_id, not both")
	case in.LeaseID != 0:
		return ofLease(ctx, tx, in.LeaseID)
	case in.TaskID != "":
		task, err := tx.Task(ctx, in.TaskID)
		if err != nil {
			return op.Spending{}, err
		}
		usage, err := tx.UsageOfTask(ctx, task.ID)
		return spending(usage, tx.Space.TaskBudgetMicroUSD), err
	default:
		usage, err := tx.UsageToday(ctx)
		return spending(usage, tx.Space.DailyBudgetMicroUSD), err
	}
}

func ofLease(ctx context.Context, tx *engine.Tx, id int64) (op.Spending, error) {
	lease, err := tx.Lease(ctx, id)
	if err != nil {
		return op.Spending{}, err
	}
	pool, err := tx.Pool(ctx, op.ID(lease.PoolID))
	if err != nil {
		return op.Spending{}, err
	}
	usage, err := tx.UsageOfLease(ctx, id)
	return spending(usage, pool.LeaseBudgetMicroUSD), err
}

func spending(usage rules.Usage, budget *rules.MicroUSD) op.Spending {
	return op.Spending{Usage: usage.View(), BudgetUSD: rules.LimitInUSD(budget)}
}

// List handles usage_list.
func List(ctx context.Context, tx *engine.Tx, in op.UsageFilter) (op.List[op.DayUsage], error) {
	return paging.List(in.Page, func(w paging.Window) ([]db.DailyUsageListRow, error) {
		params := db.DailyUsageListParams{
			SpaceID: tx.Space.ID, Since: rules.Day(tx.Now).AddDate(0, 0, 1-int(cmp.Or(in.Days, defaultDays))),
			GroupBy: string(in.By), LLMTokenID: in.LLMTokenID, BeforePlace: w.Before(), MaxRows: w.Rows(),
		}
		if in.PoolID != "" {
			pool, err := tx.Pool(ctx, in.PoolID)
			if err != nil {
				return nil, err
			}
			params.PoolID = pool.ID
		}
		return tx.DB.DailyUsageList(ctx, params)
	}, func(row db.DailyUsageListRow) (int64, op.DayUsage) {
		day := op.DayUsage{Day: row.Day.UTC().Format(time.DateOnly), Usage: engine.UsageOfDay(row).View()}
		if in.By == op.UsageByPool {
			day.PoolID, day.PoolName = &row.GroupID, &row.PoolName
		} else {
			day.LLMTokenID = op.Optional(row.GroupID)
		}
		return row.Place, day
	})
}
