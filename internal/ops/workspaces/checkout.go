package workspaces

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
)

// savePoll is how soon a waiting checkout notices that the lease before it was killed or lost.
const savePoll = 2 * time.Second

// ownTask returns the caller's lease, which must be at work on a task, and that task.
func ownTask(ctx context.Context, tx *engine.Tx, leaseID int64) (*db.Lease, *db.Task, error) {
	lease, err := tx.OwnLease(leaseID)
	if err != nil {
		return nil, nil, err
	}
	if err := engine.RequireWorking(lease); err != nil {
		return nil, nil, err
	}
	if lease.TaskID == nil {
		return nil, nil, op.Conflict(op.CodeNoRepository, "lease %d is not on a task, so it has no branch", lease.ID)
	}
	if lease.ClaimedAt == nil {
		return nil, nil, op.Conflict("not_claimed", "lease %d must be claimed first", lease.ID)
	}
	task, err := tx.DB.TaskGet(ctx, lease.SpaceID, *lease.TaskID)
	return lease, &task, err
}

// Checkout handles lease_checkout.
func Checkout(ctx context.Context, tx *engine.Tx, in op.CheckoutRequest) (op.Checkout, error) {
	lease, task, err := ownTask(ctx, tx, in.ID)
	if err != nil {
		return op.Checkout{}, err
	}
	checkout, err := tx.OwnCheckout(ctx, lease)
	if db.IsNoRows(err) {
		var awaited []int64
		if awaited, err = awaitSaves(ctx, tx, lease, time.Duration(in.WaitSeconds)*time.Second); err != nil || len(awaited) > 0 {
			return op.Checkout{WaitingFor: awaited}, err
		}
		checkout, err = openCheckout(ctx, tx, lease, task)
	}
	if err != nil {
		return op.Checkout{}, err
	}
	w, err := resume(ctx, tx, checkout)
	if err != nil {
		return op.Checkout{}, err
	}
	view := op.Checkout{Branch: checkout.Branch, Commit: checkout.StartCommit, Base: w.repository.BaseBranch, BaseCommit: checkout.BaseCommit}
	if view.Rescues, err = w.rescuesAtHand(ctx, tx); err != nil {
		return view, err
	}
	view.Conflicts, err = w.Conflicts(ctx, view.BaseCommit, view.Commit)
	return view, err
}

func awaitSaves(ctx context.Context, tx *engine.Tx, lease *db.Lease, wait time.Duration) ([]int64, error) {
	patience, cancel := tx.Engine.Patience(ctx, wait)
	defer cancel()
	waiter := tx.Engine.Bus.Subscribe(engine.TopicCheckouts)
	defer waiter.Close()
	for {
		awaited, err := tx.SavesAwaitedBy(ctx, lease)
		if err != nil || len(awaited) == 0 || !waiter.Wait(patience, savePoll) {
			return awaited, err
		}
	}
}

func openCheckout(ctx context.Context, tx *engine.Tx, lease *db.Lease, task *db.Task) (engine.Checkout, error) {
	// A lease that takes a lost one's place is told of its work. Failing that, the sweep tries again.
	if err := RescueStranded(ctx, tx.Engine, task.ID); err != nil {
		tx.Engine.Log.WarnContext(ctx, "rescuing work failed", "task_id", task.ID, "error", err)
	}
	w, err := open(ctx, tx, task, task.WorkflowID)
	if err != nil {
		return engine.Checkout{}, err
	}
	if err := w.look(ctx); err != nil {
		return engine.Checkout{}, err
	}
	err = tx.Locked(ctx, func(tx *engine.Tx) error {
		latest, err := tx.Branch(ctx, task, w.repository)
		// A save that was recorded since the look is newer than what it saw.
		if err == nil && w.head != "" && latest.Head == w.recorded.Head {
			err = tx.RecordBranch(ctx, w.seenAt(w.head))
		}
		if err != nil {
			return err
		}
		return tx.OpenCheckout(ctx, task.WorkflowID, w.recorded.Name, cmp.Or(w.head, w.base), w.base)
	})
	if err != nil {
		return engine.Checkout{}, err
	}
	return tx.OwnCheckout(ctx, lease)
}

// resume opens a checkout's workspace, in a mirror that has what the checkout started from.
func resume(ctx context.Context, tx *engine.Tx, checkout engine.Checkout) (*workspace, error) {
	task, err := tx.DB.TaskGet(ctx, checkout.SpaceID, checkout.TaskID)
	if err != nil {
		return nil, err
	}
	w, err := open(ctx, tx, &task, checkout.WorkflowID)
	if err != nil {
		return nil, err
	}
	w.recorded.Name, w.base = checkout.Branch, checkout.BaseCommit
	if !w.Has(ctx, checkout.StartCommit) || !w.Has(ctx, checkout.BaseCommit) {
		err = w.look(ctx)
	}
	return w, err
}

// rescuesAtHand gives the task's rescued work that the repository still has, and fetches it.
func (w *workspace) rescuesAtHand(ctx context.Context, tx *engine.Tx) ([]op.Rescue, error) {
	rescues, err := rescuesOf(ctx, tx, w.task.ID)
	if err != nil || len(rescues) == 0 {
		return nil, err
	}
	refs := make([]string, len(rescues))
	for i, rescue := range rescues {
		refs[i] = rescue.Ref
	}
	tips, err := w.Sync(ctx, refs...)
	return slices.DeleteFunc(rescues, func(rescue op.Rescue) bool { return tips[rescue.Ref] != rescue.Commit }), err
}

// History prepares a pack of all that a checkout starts from, and gives the function that writes it.
func History(ctx context.Context, tx *engine.Tx, checkout engine.Checkout) (func(context.Context, io.Writer) error, error) {
	if checkout.TurnOver() {
		return nil, engine.ErrDeadToken
	}
	w, err := resume(ctx, tx, checkout)
	if err != nil {
		return nil, refusal(err)
	}
	rescues, err := w.rescuesAtHand(ctx, tx)
	commits := []string{checkout.StartCommit, checkout.BaseCommit}
	for _, rescue := range rescues {
		commits = append(commits, rescue.Commit)
	}
	return func(ctx context.Context, out io.Writer) error { return w.WritePack(ctx, out, commits...) }, refusal(err)
}
