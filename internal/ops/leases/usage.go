package leases

import (
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
)

// recentLease returns the caller's own lease, if its worker may still send logs and usage.
func recentLease(tx *engine.Tx, id int64) (*db.Lease, error) {
	lease, err := tx.OwnLease(id)
	if err != nil {
		return nil, err
	}
	return lease, tx.RequireWithinGrace(lease)
}

// ReportUsage handles lease_report_usage.
func ReportUsage(ctx context.Context, tx *engine.Tx, in op.UsageReport) (op.UsageReceipt, error) {
	lease, err := recentLease(tx, in.ID)
	if err != nil {
		return op.UsageReceipt{}, err
	}
	usage, err := tx.RecordUsage(ctx, lease, in)
	receipt := op.UsageReceipt{Usage: usage.View(), LeaseEnded: lease.State.Ended()}
	if receipt.LeaseEnded {
		receipt.Reason = op.Value(lease.Reason)
	}
	return receipt, err
}

// ReportLLMToken handles lease_report_llm_token.
func ReportLLMToken(ctx context.Context, tx *engine.Tx, in op.LLMTokenReport) (op.LLMTokenReceipt, error) {
	lease, err := tx.OwnLease(in.ID)
	if err != nil {
		return op.LLMTokenReceipt{}, err
	}
	if err := engine.RequireWorking(lease); err != nil {
		return op.LLMTokenReceipt{}, err
	}
	return tx.HoldLLMToken(ctx, lease, in)
}
