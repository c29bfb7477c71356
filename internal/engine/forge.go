package engine

import (
	"context"
	"time"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

// SyncTimeout bounds one sync with a forge. The next goes on from where it stopped.
const SyncTimeout = 15 * time.Minute

// SyncProgress says when to sync with a forge again.
type SyncProgress struct {
	Wait time.Duration
	// Gone means that the connection has been deleted.
	Gone bool
}

// AsForge runs a transaction on behalf of a forge such as GitHub, which the timeline names. A forge
// is no person: it restarts no count of dispatches, clears no blocking hold and approves nothing.
func (e *Engine) AsForge(ctx context.Context, spaceID int64, forge string, do func(*Tx) error) error {
	return e.Write(ctx, Call{Caller: Caller{Forge: forge}, Space: db.Space{ID: spaceID}}, do)
}

// AwaitedChecks gives the checks on which the task's stage asks for a verdict.
func (tx *Tx) AwaitedChecks(ctx context.Context, task *db.Task) (codes []string, err error) {
	stage, err := tx.stage(ctx, task.StageID)
	if err != nil {
		return nil, err
	}
	facts, err := tx.scopeFacts(ctx, task)
	return stage.ChecksFor(facts, op.CheckCreate), err
}

// HoldForForge holds the task because of how things stand on its forge, unless it is held already.
func (tx *Tx) HoldForForge(ctx context.Context, task *db.Task, reason string) error {
	if task.Hold.Blocks() {
		return nil
	}
	return tx.placeHold(ctx, task, rules.Brake(op.CauseForge, reason))
}

// FlagForForge asks for a person with an advisory hold, which stops nothing. With no reason it takes
// that back. Anyone else's hold stays as it is.
func (tx *Tx) FlagForForge(ctx context.Context, task *db.Task, reason string) error {
	switch hold := task.Hold; {
	case hold.Blocks() || hold != nil && !hold.Is(op.CauseForge):
		return nil
	case reason != "":
		return tx.placeHold(ctx, task, &op.Hold{Kind: op.HoldAdvisory, Cause: op.CauseForge, Reason: reason})
	}
	if err := tx.dropHold(ctx, task); err != nil {
		return err
	}
	return tx.storeTask(ctx, task)
}

// Withdraw cancels a task that is no longer wanted, with all its work. Reopening it resumes that.
func (tx *Tx) Withdraw(ctx context.Context, task *db.Task, reason string) error {
	if err := tx.Resolve(ctx, task, op.ResolutionCancelled); err != nil {
		return err
	}
	return tx.cancelLeasesOn(ctx, task, reason, func(db.Lease) bool { return true })
}

// Landing is a merge that was made on a forge.
type Landing struct {
	// Summary says who merged what.
	Summary string
	// Commit is the head that was merged.
	Commit string
	// ByPerson means that a person merged it, or had the forge do so.
	ByPerson bool
	// Stage, if set, is where the task goes.
	Stage *rules.Stage
}

// Land completes a task whose branch has been merged. That has happened, so no gate can refuse it.
// A person's merge also stands for the approvals and the hold that the task was waiting on.
func (tx *Tx) Land(ctx context.Context, task *db.Task, landing Landing) error {
	tx.Note(task.ID, op.BranchMerged, op.EntryData{Summary: landing.Summary, Commit: landing.Commit})
	if task.ArchivedAt != nil {
		return nil
	}
	if landing.ByPerson {
		if err := tx.approveByMerge(ctx, task, landing); err != nil {
			return err
		}
	}
	if err := tx.cancelLeasesOn(ctx, task, "the task's branch was merged", func(db.Lease) bool { return true }); err != nil {
		return err
	}
	if to := landing.Stage; to != nil && !to.Archived && to.ID != task.StageID {
		if err := tx.relocate(ctx, task, to, op.EntryData{}); err != nil {
			return err
		}
	}
	return tx.Resolve(ctx, task, op.ResolutionCompleted)
}

func (tx *Tx) approveByMerge(ctx context.Context, task *db.Task, landing Landing) error {
	results, err := tx.DB.CheckResultStates(ctx, task.ID)
	if err != nil {
		return err
	}
	for _, result := range results {
		check, err := tx.Check(ctx, op.Ref(result.Code))
		if err == nil && check.PeopleOnly && result.State == op.CheckPending {
			_, err = tx.recordCheck(ctx, task, check.Code, Verdict{State: op.CheckPassed, Summary: landing.Summary, Commit: landing.Commit})
		}
		if err != nil {
			return err
		}
	}
	// Lifting one question's hold brings up the next.
	for task.Hold != nil {
		if err := tx.liftHold(ctx, task); err != nil {
			return err
		}
	}
	return nil
}
