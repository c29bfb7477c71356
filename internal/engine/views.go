package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

// TaskView shows a task in full, once all that follows from the transaction has happened.
func (tx *Tx) TaskView(ctx context.Context, id int64) (op.Task, error) {
	if err := tx.Settle(ctx); err != nil {
		return op.Task{}, err
	}
	return only(tx.taskViews(ctx, []int64{id}, true))
}

// TaskSummaries shows tasks without their descriptions, newest first.
func (tx *Tx) TaskSummaries(ctx context.Context, ids []int64) ([]op.Task, error) {
	return tx.taskViews(ctx, ids, false)
}

func (tx *Tx) taskViews(ctx context.Context, ids []int64, full bool) ([]op.Task, error) {
	rows, err := tx.DB.TaskViews(ctx, full, ids)
	views := make([]op.Task, len(rows))
	for i, row := range rows {
		t := row.Task
		views[i] = op.Task{
			ID: t.ID, Key: t.Key, Title: row.Title, Description: op.Optional(row.Description), WorkflowID: t.WorkflowID,
			Stage: op.Named{ID: t.StageID, Key: row.StageKey, Name: row.StageName},
			Type:  t.Type, Priority: t.Priority, Labels: t.Labels, Properties: t.Properties, ParentID: t.ParentID,
			Assignee: t.Assignee, ExternalID: t.ExternalID, Hold: t.Hold, Resolution: t.Resolution, CreatedBy: t.CreatedBy,
			CreatedAt: t.CreatedAt, StageEnteredAt: t.StageEnteredAt, ResolvedAt: t.ResolvedAt, ArchivedAt: t.ArchivedAt,
		}
		if row.BaseBranch != nil {
			views[i].Branch = &op.Branch{
				Name: cmp.Or(op.Value(row.BranchName), *row.BranchPrefix+t.Key), Base: *row.BaseBranch, Commit: row.Head, MergedCommit: row.MergedCommit,
			}
		}
		err = errors.Join(err, json.Unmarshal(row.Checks, &views[i].Checks), json.Unmarshal(row.ActiveLeases, &views[i].ActiveLeases))
	}
	return views, err
}

// LeaseView shows a lease in full.
func (tx *Tx) LeaseView(ctx context.Context, id int64) (op.Lease, error) {
	return only(tx.leaseViews(ctx, []int64{id}, true))
}

// LeaseSummaries shows leases without their details, newest first.
func (tx *Tx) LeaseSummaries(ctx context.Context, ids []int64) ([]op.Lease, error) {
	return tx.leaseViews(ctx, ids, false)
}

func (tx *Tx) leaseViews(ctx context.Context, ids []int64, full bool) ([]op.Lease, error) {
	rows, err := tx.DB.LeaseViews(ctx, full, ids)
	views := make([]op.Lease, len(rows))
	for i, row := range rows {
		views[i] = leaseView(row)
	}
	return views, err
}

func leaseView(row db.LeaseViewsRow) op.Lease {
	l := row.Lease
	view := op.Lease{
		ID: l.ID, SpaceKey: row.SpaceKey, State: l.State, PoolID: l.PoolID, PoolName: row.PoolName,
		SubjectKind: l.SubjectKind, SubjectID: l.SubjectID, TaskID: l.TaskID, TaskKey: row.TaskKey,
		WorkerVersionID: l.WorkerVersionID, Runtime: l.Runtime, Origin: l.Origin, Attempt: l.Attempt,
		VCPUs: rules.VCPUs(l.Millicpus), MaxLifetimeSeconds: l.MaxLifetimeSeconds, Progress: row.Progress,
		CreatedAt: l.CreatedAt, DispatchedAt: l.DispatchedAt, ClaimedAt: l.ClaimedAt, LastHeartbeatAt: row.BeatAt,
		ExpiresAt: l.ExpiresAt, DeferredUntil: l.DeferredUntil, EndedAt: l.EndedAt, Reason: l.Reason,
	}
	if row.Details != nil {
		view.Details = json.RawMessage(*row.Details)
	}
	return view
}

func only[T any](rows []T, err error) (row T, _ error) {
	if err != nil {
		return row, err
	}
	return rows[0], nil
}
