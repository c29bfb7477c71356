package engine

import (
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
	"cadence/internal/rules/catalog"
)

// dispatchUsage gives the zero row for a dispatch that was served no token and has reported nothing.
func (tx *Tx) dispatchUsage(ctx context.Context, lease *db.Lease) (db.LeaseUsage, error) {
	row, err := tx.DB.LeaseUsageGet(ctx, lease.ID, lease.Attempt)
	if db.IsNoRows(err) {
		return db.LeaseUsage{}, nil
	}
	return row, err
}

// RecordUsage takes the totals of the lease's present dispatch, and returns them as they now stand.
func (tx *Tx) RecordUsage(ctx context.Context, lease *db.Lease, report op.UsageReport) (rules.Usage, error) {
	row, err := tx.dispatchUsage(ctx, lease)
	if err != nil {
		return rules.Usage{}, err
	}
	prices, err := tx.pricesFor(ctx, lease)
	if err != nil {
		return rules.Usage{}, err
	}
	before := rules.Usage{Cost: row.MicroUSD, Unpriced: row.Unpriced, TokenCounts: op.TokenCounts{
		InputTokens: row.InputTokens, OutputTokens: row.OutputTokens, CacheReadTokens: row.CacheReadTokens, CacheWriteTokens: row.CacheWriteTokens,
	}}
	after := before.After(report.TokenCounts, report.CostUSD, prices)
	if after == before {
		return after, nil
	}
	err = tx.DB.LeaseUsageSave(ctx, db.LeaseUsageSaveParams{
		LeaseID: lease.ID, Attempt: lease.Attempt, SpaceID: lease.SpaceID, TaskID: lease.TaskID, Now: tx.Now,
		InputTokens: after.InputTokens, OutputTokens: after.OutputTokens,
		CacheReadTokens: after.CacheReadTokens, CacheWriteTokens: after.CacheWriteTokens,
		MicroUSD: after.Cost, Unpriced: after.Unpriced,
	})
	if err != nil {
		return after, err
	}
	return after, tx.DB.DailyUsageAdd(ctx, db.DailyUsageAddParams{
		SpaceID: lease.SpaceID, PoolID: lease.PoolID, LLMTokenID: op.Value(row.LLMTokenID), Now: tx.Now,
		InputTokens: after.InputTokens - before.InputTokens, OutputTokens: after.OutputTokens - before.OutputTokens,
		CacheReadTokens: after.CacheReadTokens - before.CacheReadTokens, CacheWriteTokens: after.CacheWriteTokens - before.CacheWriteTokens,
		MicroUSD: after.Cost - before.Cost,
	})
}

// pricesFor knows no price for a version that names no model, or one that the catalogue lacks.
func (tx *Tx) pricesFor(ctx context.Context, lease *db.Lease) (catalog.Prices, error) {
	spec, err := tx.specOf(ctx, lease)
	if err != nil {
		return catalog.Prices{}, err
	}
	models, err := tx.Catalog(ctx)
	model, _ := models.Model(op.Value(spec.LLMVendor), op.Value(spec.Model))
	return model.Prices, err
}
