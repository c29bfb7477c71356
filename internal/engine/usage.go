package engine

import (
	"context"
	"math"
	"time"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
	"cadence/internal/rules/catalog"
)

// dispatchUsage gives an empty row for a dispatch that was served no token and has reported nothing.
func (tx *Tx) dispatchUsage(ctx context.Context, lease *db.Lease) (db.LeaseUsage, error) {
	row, err := tx.DB.LeaseUsageGet(ctx, lease.ID, lease.Attempt)
	if db.IsNoRows(err) {
		return db.LeaseUsage{LeaseID: lease.ID, Attempt: lease.Attempt, SpaceID: lease.SpaceID, TaskID: lease.TaskID}, nil
	}
	return row, err
}

func usageOf(row db.LeaseUsage) rules.Usage {
	return rules.Usage{
		Cost: row.MicroUSD, Unpriced: row.Unpriced,
		InputTokens: row.InputTokens, OutputTokens: row.OutputTokens, CacheReadTokens: row.CacheReadTokens, CacheWriteTokens: row.CacheWriteTokens,
	}
}

// RecordUsage takes the totals of the lease's present dispatch, ends the leases that they put past a
// budget, and returns them as they now stand.
func (tx *Tx) RecordUsage(ctx context.Context, lease *db.Lease, report op.UsageReport) (rules.Usage, error) {
	row, err := tx.dispatchUsage(ctx, lease)
	if err != nil {
		return rules.Usage{}, err
	}
	model, err := tx.modelOf(ctx, lease)
	if err != nil {
		return rules.Usage{}, err
	}
	usage := usageOf(row).After(report.TokenCounts, report.CostUSD, model.Prices)
	if err := tx.saveUsage(ctx, row, lease.PoolID, usage, tx.Now); err != nil {
		return usage, err
	}
	return usage, tx.enforceBudgets(ctx, lease, usage, model)
}

// saveUsage replaces a dispatch's totals, and adds the difference to the day in which a time falls.
func (tx *Tx) saveUsage(ctx context.Context, row db.LeaseUsage, poolID int64, after rules.Usage, at time.Time) error {
	before, day := usageOf(row), rules.Day(at)
	if after == before {
		return nil
	}
	err := tx.DB.LeaseUsageSave(ctx, db.LeaseUsageSaveParams{
		LeaseID: row.LeaseID, Attempt: row.Attempt, SpaceID: row.SpaceID, TaskID: row.TaskID, Now: at,
		InputTokens: after.InputTokens, OutputTokens: after.OutputTokens,
		CacheReadTokens: after.CacheReadTokens, CacheWriteTokens: after.CacheWriteTokens,
		MicroUSD: after.Cost, Unpriced: after.Unpriced,
	})
	if err != nil {
		return err
	}
	added := db.DailyUsageAddParams{
		SpaceID: row.SpaceID, Day: day, PoolID: poolID, LLMTokenID: op.Value(row.LLMTokenID),
		InputTokens: after.InputTokens - before.InputTokens, OutputTokens: after.OutputTokens - before.OutputTokens,
		CacheReadTokens: after.CacheReadTokens - before.CacheReadTokens, CacheWriteTokens: after.CacheWriteTokens - before.CacheWriteTokens,
		MicroUSD: after.Cost - before.Cost,
	}
	if after.Unpriced {
		added.Unpriced++
	}
	if before.Unpriced && rules.Day(*row.ReportedAt).Equal(day) {
		added.Unpriced--
	}
	return tx.DB.DailyUsageAdd(ctx, added)
}

// modelOf knows no price for a version that names no model, or one that the catalogue lacks.
func (tx *Tx) modelOf(ctx context.Context, lease *db.Lease) (catalog.Model, error) {
	spec, err := tx.specOf(ctx, lease)
	if err != nil {
		return catalog.Model{}, err
	}
	return tx.model(ctx, op.Value(spec.LLMVendor), op.Value(spec.Model))
}

func (tx *Tx) model(ctx context.Context, vendor, name string) (catalog.Model, error) {
	models, err := tx.Catalog(ctx)
	listed, _ := models.Model(vendor, name)
	return catalog.Model{Vendor: vendor, Name: name, Prices: listed.Prices}, err
}

// UsageOfLease adds up all of a lease's dispatches.
func (tx *Tx) UsageOfLease(ctx context.Context, leaseID int64) (rules.Usage, error) {
	return tx.usageTotal(ctx, leaseID, 0)
}

// UsageOfTask adds up all the leases on a task.
func (tx *Tx) UsageOfTask(ctx context.Context, taskID int64) (rules.Usage, error) {
	return tx.usageTotal(ctx, 0, taskID)
}

func (tx *Tx) usageTotal(ctx context.Context, leaseID, taskID int64) (rules.Usage, error) {
	row, err := tx.DB.LeaseUsageTotal(ctx, leaseID, taskID)
	return rules.Usage{
		Cost: row.MicroUSD, Unpriced: row.Unpriced,
		InputTokens: row.InputTokens, OutputTokens: row.OutputTokens, CacheReadTokens: row.CacheReadTokens, CacheWriteTokens: row.CacheWriteTokens,
	}, err
}

// UsageToday adds up what the space's leases have reported in this UTC day.
func (tx *Tx) UsageToday(ctx context.Context) (rules.Usage, error) {
	rows, err := tx.DB.DailyUsageList(ctx, db.DailyUsageListParams{SpaceID: tx.Space.ID, Since: rules.Day(tx.Now), BeforePlace: math.MaxInt64, MaxRows: 1})
	if len(rows) == 0 {
		return rules.Usage{}, err
	}
	return UsageOfDay(rows[0]), nil
}

// UsageOfDay reads a row of daily usage.
func UsageOfDay(row db.DailyUsageListRow) rules.Usage {
	return rules.Usage{
		Cost: row.MicroUSD, Unpriced: row.Unpriced,
		InputTokens: row.InputTokens, OutputTokens: row.OutputTokens, CacheReadTokens: row.CacheReadTokens, CacheWriteTokens: row.CacheWriteTokens,
	}
}
