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

var (
	errSavedAlready = op.Conflict(op.CodeWorkNotSaved, "this checkout has already been saved")
	errNotACommit   = op.Invalid("commit", "commit must be a commit's full id")
)

// Keep stores a worker's work so far, in place of what it sent before. From then on the work
// outlives the worker, this server's disk and the repository's being unreachable.
func Keep(ctx context.Context, tx *engine.Tx, checkout engine.Checkout, commit string, pack []byte) error {
	if !op.IsCommitID(commit) {
		return errNotACommit
	}
	if checkout.FinalCommit != nil {
		return errSavedAlready
	}
	return tx.DB.CheckoutPackPut(ctx, db.CheckoutPackPutParams{CheckoutID: checkout.ID, Head: commit, Pack: pack, Now: tx.Now})
}

// Save closes a checkout, putting its work on the task's branch or else on a rescue ref. Unless the
// work is where it belongs, it is refused, and repeating it gives the same answer.
func Save(ctx context.Context, tx *engine.Tx, checkout engine.Checkout, in op.Save) (op.Saved, error) {
	if in.Commit != "" && !op.IsCommitID(in.Commit) {
		return op.Saved{}, errNotACommit
	}
	if checkout.FinalCommit == nil {
		done, err := place(ctx, tx, checkout, in)
		if err != nil {
			return op.Saved{}, err
		}
		err = tx.Locked(ctx, func(tx *engine.Tx) (err error) {
			checkout, err = record(ctx, tx, checkout.TokenHash, in.Commit, done)
			return err
		})
		if err != nil {
			return op.Saved{}, err
		}
	}
	switch {
	case *checkout.FinalCommit != in.Commit:
		return op.Saved{}, errSavedAlready
	case checkout.Failure != nil:
		return op.Saved{}, op.Conflict(op.CodeWorkNotSaved, "%s", *checkout.Failure)
	default:
		return op.Saved{Ref: checkout.SavedRef, Commit: checkout.SavedCommit}, nil
	}
}

// placement is what became of a checkout's work. With nothing set, it changed nothing.
type placement struct {
	branch *db.TaskBranch
	rescue *op.Rescue
	// failure says why it is not where it belongs.
	failure string
}

// place does a save's work in git. An error means that trying again may go better.
func place(ctx context.Context, tx *engine.Tx, checkout engine.Checkout, in op.Save) (done placement, err error) {
	done.failure, err = tx.MaskFault(ctx, checkout, in.Fault)
	if err != nil || in.Commit == "" || in.Commit == checkout.StartCommit {
		return done, err
	}
	if checkout.ClosedAt != nil && !checkout.Forfeit(tx.Now) {
		done.failure = engine.LateSave
	}
	w, err := receive(ctx, tx, checkout, in.Commit)
	if err == nil && done.failure == "" && !checkout.Forfeit(tx.Now) {
		if done.branch, done.failure, err = w.landOnBranch(ctx, in.Commit); done.branch != nil {
			return done, err
		}
	}
	if err == nil {
		done.rescue, err = w.rescue(ctx, checkout.LeaseID, in.Commit)
	}
	switch refused := op.AsError(refusal(err)); {
	case refused != nil:
		done.failure = refused.Message + "; Cadence keeps what it was sent, and puts it on a rescue ref as soon as it can"
		return done, nil //nolint:nilerr // A refusal is the save's outcome, which is recorded.
	case err == nil && done.failure != "":
		done.failure += "; the work is at " + done.rescue.Ref
	}
	return done, err
}

// receive brings a commit that a worker has sent into the mirror.
func receive(ctx context.Context, tx *engine.Tx, checkout engine.Checkout, commit string) (*workspace, error) {
	w, err := resume(ctx, tx, checkout)
	if err != nil || w.Has(ctx, commit) {
		return w, err
	}
	pack, err := tx.DB.CheckoutPackGet(ctx, checkout.ID, commit)
	if err == nil {
		err = w.ReadPack(ctx, pack)
	}
	if db.IsNoRows(err) || (err == nil && !w.Has(ctx, commit)) {
		err = op.Conflict(op.CodeWorkNotSaved, "the worker did not send commit %s", commit)
	}
	return w, err
}

// landOnBranch gives the branch as it is with the commit on it, or else why the commit cannot go there.
func (w *workspace) landOnBranch(ctx context.Context, commit string) (branch *db.TaskBranch, failure string, err error) {
	name := w.recorded.Name
	if name == w.repository.BaseBranch {
		return nil, "the task's branch has been made the base branch", nil
	}
	head, err := w.Land(ctx, commit, gitmirror.Heads+name, "Merge work done side by side on "+w.task.Key)
	if conflict, ok := errors.AsType[*gitmirror.Conflict](err); ok {
		return nil, fmt.Sprintf("someone else has pushed to %s, and the work %v", name, conflict), nil
	}
	if refused, ok := errors.AsType[*gitmirror.Error](err); ok {
		return nil, fmt.Sprintf("pushing to %s failed: %v", name, refused), nil
	}
	if err != nil {
		return nil, "", err
	}
	return new(w.seenAt(head)), "", nil
}

// record closes the checkout, unless a repeat of the call has got there first.
func record(ctx context.Context, tx *engine.Tx, tokenHash []byte, commit string, done placement) (engine.Checkout, error) {
	checkout, err := tx.CheckoutOf(ctx, tokenHash)
	if err != nil || checkout.FinalCommit != nil {
		return checkout, err
	}
	checkout.FinalCommit, checkout.Failure = &commit, op.Optional(done.failure)
	switch {
	case done.branch != nil:
		checkout.SavedRef, checkout.SavedCommit = gitmirror.Heads+done.branch.Name, done.branch.Head
		tx.Note(checkout.TaskID, op.WorkSaved, op.EntryData{
			Summary: fmt.Sprintf("saved the work of lease %d to %s (%.12s)", checkout.LeaseID, done.branch.Name, done.branch.Head),
			LeaseID: checkout.LeaseID, Ref: checkout.SavedRef, Commit: checkout.SavedCommit,
		})
		err = tx.RecordBranch(ctx, *done.branch)
	case done.rescue != nil:
		checkout.SavedRef, checkout.SavedCommit = done.rescue.Ref, commit
		err = recordRescue(ctx, tx, checkout.TaskID, *done.rescue)
	}
	if err == nil && (checkout.SavedRef != "" || done.failure == "") {
		err = tx.DB.CheckoutPackDrop(ctx, checkout.ID, "")
	}
	if err != nil {
		return checkout, err
	}
	return checkout, tx.CloseCheckout(ctx, checkout)
}
