package workspaces

import (
	"context"
	"errors"
	"fmt"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/gitmirror"
)

// Merge handles lease_merge.
func Merge(ctx context.Context, tx *engine.Tx, in op.LeaseRef) (op.Merged, error) {
	lease, task, err := ownTask(ctx, tx, in.ID)
	if err != nil {
		return op.Merged{}, err
	}
	w, err := open(ctx, tx, task, task.WorkflowID)
	if err != nil {
		return op.Merged{}, err
	}
	approval, err := approvalFor(ctx, tx, lease, w)
	if err != nil {
		return op.Merged{}, err
	}
	if err := w.look(ctx); err != nil {
		return op.Merged{}, err
	}
	approved, name, base := op.Value(approval.CommitID), w.recorded.Name, w.repository.BaseBranch
	if err := w.requireStillAt(ctx, approved, approval.Code); err != nil {
		return op.Merged{}, err
	}
	// Once begun, a merge is seen through and recorded even if its caller has gone.
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
	defer cancel()
	tip, err := w.Land(ctx, approved, gitmirror.Heads+base, fmt.Sprintf("Merge %s into %s", name, base))
	if conflict, ok := errors.AsType[*gitmirror.Conflict](err); ok {
		return op.Merged{}, op.Conflict(op.CodeMergeConflict,
			"%s cannot be merged into %s: it %v; send the task back to have them resolved", name, base, conflict)
	}
	if err != nil {
		return op.Merged{}, err
	}
	return op.Merged{Base: base, Commit: approved, BaseCommit: tip}, tx.Engine.AsSystem(ctx, tx.Space.ID, func(tx *engine.Tx) error {
		return w.recordMerge(ctx, tx, lease.ID, approved, tip)
	})
}

// approvalFor gives the passed check that entitles the lease to merge. A pool may require a check
// for other reasons, and run the task's own code, so requiring one is not enough.
func approvalFor(ctx context.Context, tx *engine.Tx, lease *db.Lease, w *workspace) (none db.CheckResult, err error) {
	pool, err := tx.Pool(ctx, op.ID(lease.PoolID))
	if err != nil {
		return none, err
	}
	if pool.WorkerKind != op.Runner || pool.RequiresCheck == nil {
		return none, op.Forbidden("only a runner's pool with a requires_check can merge, and %s is not one", pool.Name)
	}
	check, err := tx.Check(ctx, op.Ref(*pool.RequiresCheck))
	if err != nil {
		return none, err
	}
	switch named := w.repository.MergeCheck; {
	case named != nil && *named != check.Code:
		return none, op.Forbidden("pool %s requires check %s, but it is %s that approves a merge", pool.Name, check.Code, *named)
	case named == nil && !check.PeopleOnly:
		return none, op.Forbidden("check %s cannot approve a merge: make it people_only, or name it as the repository's merge_check", check.Code)
	case lease.State == op.LeaseCancelling:
		return none, op.Conflict("cancelling", "lease %d is being cancelled", lease.ID)
	case w.task.Hold.Blocks():
		return none, op.Conflict(op.CodeTaskOnHold, "task is on hold")
	}
	result, err := tx.DB.CheckResultGet(ctx, w.task.ID, check.Code)
	switch {
	case err != nil && !db.IsNoRows(err):
		return none, err
	case result.State != op.CheckPassed:
		return none, op.Conflict(op.CodeCheckRequired, "the pool requires check %s, which is no longer passed", check.Code)
	case result.Actor == tx.Actor():
		return none, op.Forbidden("pool %s cannot merge on its own approval", pool.Name)
	default:
		return result, nil
	}
}

// requireStillAt refuses unless the approved commit is all that the branch has.
func (w *workspace) requireStillAt(ctx context.Context, approved, check string) error {
	name := w.recorded.Name
	switch {
	case w.head != "" && w.head == approved:
		return nil
	case w.head != "" && approved == "":
		return op.Conflict(op.CodeBranchMoved, "check %s was passed before %s had any work; review %.12s and pass it again", check, name, w.head)
	case w.head != "":
		return op.Conflict(op.CodeBranchMoved,
			"check %s was passed for %.12s, but %s is now at %.12s; review that and pass it again", check, approved, name, w.head)
	case approved != "" && approved == w.recorded.Head && w.Has(ctx, approved):
		// Forges delete a branch once it is merged.
		if merged, err := w.Contains(ctx, w.base, approved); err != nil || merged {
			return err
		}
	}
	return op.Conflict(op.CodeNothingToMerge, "there is nothing to merge: the repository has no branch %s", name)
}

func (w *workspace) recordMerge(ctx context.Context, tx *engine.Tx, leaseID int64, approved, tip string) error {
	branch, err := tx.Branch(ctx, w.task, w.repository)
	if err != nil || (branch.Head == approved && branch.MergedCommit != nil) {
		return err
	}
	tx.Note(w.task.ID, op.BranchMerged, op.EntryData{
		Summary: fmt.Sprintf("lease %d merged %s (%.12s) into %s", leaseID, branch.Name, approved, w.repository.BaseBranch),
		LeaseID: leaseID, Ref: gitmirror.Heads + w.repository.BaseBranch, Commit: approved,
	})
	if branch.Head != w.recorded.Head {
		// New work has been saved since, and that is not merged.
		return nil
	}
	if branch.Head != approved {
		branch = w.seenAt(approved)
	}
	branch.MergedCommit = &tip
	return tx.RecordBranch(ctx, branch)
}
