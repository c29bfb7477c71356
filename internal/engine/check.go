package engine

import (
	"context"
	"fmt"
	"slices"

	"cadence/api/op"
	"cadence/db"
)

// Verdict is what someone says of a check.
type Verdict struct {
	State   op.CheckState
	Summary string
	// Commit is what they judged. Empty means what they can be taken to have seen.
	Commit string
}

// SetCheck records a person's or a worker's verdict on a task.
func (tx *Tx) SetCheck(ctx context.Context, task *db.Task, check db.Check, verdict Verdict) (db.CheckResult, error) {
	lease := tx.Caller.Lease
	if check.PeopleOnly && (lease != nil || tx.Caller.Forge != "") {
		return db.CheckResult{}, op.Forbidden("only a person can set check %s", check.Code)
	}
	if lease != nil && len(check.PoolIDs) > 0 && !slices.Contains(check.PoolIDs, lease.PoolID) {
		return db.CheckResult{}, op.Forbidden("this lease's pool is not one of those that can set check %s", check.Code)
	}
	if err := tx.refuseGitHubsCheck(ctx, task, check.Code); err != nil {
		return db.CheckResult{}, err
	}
	tx.Follow(task.ID)
	return tx.recordCheck(ctx, task, check.Code, verdict)
}

func (tx *Tx) recordCheck(ctx context.Context, task *db.Task, code string, verdict Verdict) (db.CheckResult, error) {
	lease := op.Value(tx.Caller.Lease)
	result, err := tx.DB.CheckResultSet(ctx, db.CheckResultSetParams{
		TaskID: task.ID, SpaceID: tx.Space.ID, Code: code, State: verdict.State, Summary: op.Optional(verdict.Summary),
		CommitID: op.Optional(verdict.Commit), LeaseID: lease.ID, Attempt: lease.Attempt, Actor: tx.actor, UpdatedAt: tx.Now,
	})
	tx.Note(task.ID, op.CheckSet, op.EntryData{
		Summary: fmt.Sprintf("set check %s to %s", code, verdict.State), Code: code, State: verdict.State,
		Reason: verdict.Summary, Commit: op.Value(result.CommitID),
	})
	return result, err
}
