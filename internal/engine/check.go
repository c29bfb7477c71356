package engine

import (
	"context"
	"fmt"
	"slices"

	"cadence/api/op"
	"cadence/db"
)

// SetCheck records a person's or a worker's verdict on a task.
func (tx *Tx) SetCheck(ctx context.Context, task *db.Task, check db.Check, state op.CheckState, summary string) (db.CheckResult, error) {
	if lease := tx.Caller.Lease; lease != nil {
		if check.PeopleOnly {
			return db.CheckResult{}, op.Forbidden("only a person can set check %s", check.Code)
		}
		if len(check.PoolIDs) > 0 && !slices.Contains(check.PoolIDs, lease.PoolID) {
			return db.CheckResult{}, op.Forbidden("this lease's pool is not one of those that can set check %s", check.Code)
		}
	}
	tx.Follow(task.ID)
	return tx.recordCheck(ctx, task, check.Code, state, summary)
}

func (tx *Tx) recordCheck(ctx context.Context, task *db.Task, code string, state op.CheckState, summary string) (db.CheckResult, error) {
	tx.Note(task.ID, op.CheckSet, op.EntryData{
		Summary: fmt.Sprintf("set check %s to %s", code, state), Code: code, State: state, Reason: summary,
	})
	return tx.DB.CheckResultSet(ctx, db.CheckResultSetParams{
		TaskID: task.ID, SpaceID: tx.Space.ID, Code: code, State: state,
		Summary: op.Optional(summary), Actor: tx.actor, UpdatedAt: tx.Now,
	})
}
