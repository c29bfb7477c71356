package engine

import (
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

// Explain says why a task stands still, from the snapshots that settling and admission decide on.
func (tx *Tx) Explain(ctx context.Context, task *db.Task) ([]rules.Reason, error) {
	stay, err := tx.Stay(ctx, task)
	if err != nil {
		return nil, err
	}
	if err := tx.addGates(ctx, task, &stay); err != nil {
		return nil, err
	}
	if stay.NextStageKey, err = tx.DB.StageKeyAfter(ctx, task.WorkflowID, stay.Stage.Position); err != nil && !db.IsNoRows(err) {
		return nil, err
	}
	if stay.Proposal, err = tx.proposal(ctx, task); err != nil {
		return nil, err
	}
	leases, err := tx.DB.LeasesActiveAt(ctx, op.SubjectTask, task.ID)
	if err != nil {
		return nil, err
	}
	var pendingIDs []int64
	for _, lease := range leases {
		if lease.State == op.LeasePending {
			pendingIDs = append(pendingIDs, lease.ID)
		}
	}
	_, waits, err := tx.waitsOf(ctx, pendingIDs)
	if err != nil {
		return nil, err
	}
	active := make([]rules.ActiveLease, len(leases))
	for i, lease := range leases {
		pool, err := tx.pool(ctx, lease.PoolID)
		if err != nil {
			return nil, err
		}
		active[i] = rules.ActiveLease{
			ID: lease.ID, PoolName: pool.Name, State: lease.State, DeferredUntil: op.Value(lease.DeferredUntil), Waits: waits[lease.ID],
		}
	}
	return stay.Explain(active), nil
}
