package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/redact"
	"cadence/internal/rules"
)

// lateSaveWindow is how long after its time ran out a worker can still hand its work in for rescue.
const lateSaveWindow = 24 * time.Hour

// LateSave is the failure of a save that came after its checkout was given up.
const LateSave = "its worker did not save in time"

// Checkout is one dispatch's copy of its task's branch, with its lease as that now stands.
type Checkout struct {
	db.Checkout
	Lease db.Lease
}

func checkoutOf(row db.CheckoutGetRow) Checkout { return Checkout{row.Checkout, row.Lease} }

// superseded means that the lease was deferred and has been dispatched again.
func (c Checkout) superseded() bool { return c.Attempt != c.Lease.Attempt }

// TurnOver reports whether the dispatch that opened it has ended or been deferred.
func (c Checkout) TurnOver() bool { return c.superseded() || !c.Lease.State.Working() }

// Forfeit reports whether the lease was killed or lost, or is about to be killed, so that its work
// must stay off the branch.
func (c Checkout) Forfeit(now time.Time) bool {
	state := c.Lease.State
	return !c.superseded() && (state == op.LeaseKilled || state == op.LeaseLost || (state.Working() && !now.Before(*c.Lease.ExpiresAt)))
}

func (c Checkout) overdue(now time.Time) bool {
	since := c.Lease.StoppedAt
	if c.superseded() {
		since = c.Lease.DispatchedAt
	}
	return c.ClosedAt == nil && c.TurnOver() && now.Sub(op.Value(since)) > rules.TokenGrace
}

// CheckoutOf returns the checkout that was opened with the token of that hash.
func (tx *Tx) CheckoutOf(ctx context.Context, tokenHash []byte) (Checkout, error) {
	row, err := tx.DB.CheckoutGet(ctx, tokenHash)
	return checkoutOf(row), err
}

// AuthenticateCheckout finds the checkout that a token opened, with a view of its space.
func (e *Engine) AuthenticateCheckout(ctx context.Context, token string) (*Tx, Checkout, error) {
	checkout, err := e.Open(Call{}).CheckoutOf(ctx, HashToken(token))
	if db.IsNoRows(err) || (checkout.ClosedAt != nil && e.Now().Sub(*checkout.ClosedAt) > lateSaveWindow) {
		err = op.Unauthorized("this token has no checkout")
	}
	return e.Open(Call{Space: db.Space{ID: checkout.SpaceID}}), checkout, err
}

// MaskFault masks the secrets of a checkout's worker in what it says is wrong with its work.
func (tx *Tx) MaskFault(ctx context.Context, checkout Checkout, fault string) (string, error) {
	if fault == "" {
		return "", nil
	}
	if checkout.ClosedAt != nil {
		// By now the copies of its secrets may be gone.
		return LateSave, nil
	}
	// A deferred lease's secrets are kept under the old attempt until the new one claims.
	opener := checkout.Lease
	opener.Attempt = checkout.Attempt
	old, oldErr := tx.SecretsOf(ctx, &opener)
	present, err := tx.SecretsOf(ctx, &checkout.Lease)
	return strings.ReplaceAll(redact.New(append(old, present...)...).String(fault), "\x00", "\uFFFD"), errors.Join(oldErr, err)
}

// stopGrace is how long a container has to stop once its turn is over. A worker may hear of
// that only at its next heartbeat, and unsaved work would go with its container.
func (tx *Tx) stopGrace(ctx context.Context, lease *db.Lease) (time.Duration, error) {
	checkout, err := tx.OwnCheckout(ctx, lease)
	if db.IsNoRows(err) || checkout.ClosedAt != nil {
		return rules.StopGrace, nil
	}
	return rules.TokenGrace, err
}

// OwnCheckout returns the checkout of the lease's present dispatch, or no rows.
func (tx *Tx) OwnCheckout(ctx context.Context, lease *db.Lease) (Checkout, error) {
	return tx.CheckoutOf(ctx, HashToken(tx.Engine.leaseToken(lease)))
}

// OpenCheckout records what the caller's lease starts from, unless it has done so already.
func (tx *Tx) OpenCheckout(ctx context.Context, workflowID int64, branch, start, base string) error {
	lease := tx.Caller.Lease
	if err := RequireWorking(lease); err != nil {
		return err
	}
	return tx.DB.CheckoutOpen(ctx, db.CheckoutOpenParams{
		LeaseID: lease.ID, Attempt: lease.Attempt, SpaceID: lease.SpaceID, TaskID: *lease.TaskID, WorkflowID: workflowID,
		TokenHash: HashToken(tx.Engine.leaseToken(lease)), Branch: branch, StartCommit: start, BaseCommit: base, OpenedAt: tx.Now,
	})
}

// SavesAwaitedBy gives the leases whose work a claimed lease must see and cannot yet. If one of
// them has failed to save while it waited, it is refused.
func (tx *Tx) SavesAwaitedBy(ctx context.Context, lease *db.Lease) (awaited []int64, err error) {
	rows, err := tx.DB.CheckoutsBefore(ctx, *lease.TaskID, *lease.ClaimedAt)
	now := tx.Engine.Now()
	for _, row := range rows {
		other := Checkout{row.Checkout, row.Lease}
		// Leases that one stage started together work side by side.
		earlier := other.TurnOver() || other.Lease.Stay < lease.Stay || !other.OpenedAt.After(lease.CreatedAt)
		if other.TaskID != *lease.TaskID {
			earlier = row.TaskResolved || other.Failure != nil
		}
		switch {
		case !earlier || other.Forfeit(now) || (other.LeaseID == lease.ID && other.Attempt == lease.Attempt):
		case other.Failure != nil:
			return nil, op.Conflict(op.CodeWorkNotSaved, "the work of lease %d, which this one follows, was not saved: %s", other.LeaseID, *other.Failure)
		default:
			awaited = append(awaited, other.LeaseID)
		}
	}
	return awaited, err
}

// saving gives the leases for whose work the sentinel waits, beyond those that it sees working.
func (tx *Tx) saving(ctx context.Context, task *db.Task, stage *rules.Stage) (leaseIDs []int64, err error) {
	if !stage.HasRepository {
		return nil, nil
	}
	rows, err := tx.DB.CheckoutsOpenOn(ctx, task.ID)
	for _, row := range rows {
		if open := checkoutOf(db.CheckoutGetRow(row)); !open.Forfeit(tx.Now) && (open.TurnOver() || open.Lease.Stay != task.Stay) {
			leaseIDs = append(leaseIDs, open.LeaseID)
		}
	}
	return leaseIDs, err
}

// CloseCheckout stores how a checkout ended, and lets go whatever waited for it. Work that should
// have reached the branch and did not holds the task, however its lease ended.
func (tx *Tx) CloseCheckout(ctx context.Context, closed Checkout) error {
	err := tx.DB.CheckoutClose(ctx, db.CheckoutCloseParams{
		ID: closed.ID, Now: tx.Now, FinalCommit: closed.FinalCommit, SavedRef: closed.SavedRef, SavedCommit: closed.SavedCommit, Failure: closed.Failure,
	})
	tx.Follow(closed.TaskID)
	tx.Wake(TopicCheckouts)
	// One that had been closed before has held its task already.
	if err != nil || closed.Failure == nil || closed.ClosedAt != nil {
		return err
	}
	reason := fmt.Sprintf("the work of lease %d was not saved: %s", closed.LeaseID, clip(*closed.Failure))
	tx.Note(closed.TaskID, op.WorkNotSaved, op.EntryData{Summary: reason, LeaseID: closed.LeaseID, Reason: *closed.Failure})
	if closed.Forfeit(tx.Now) {
		return nil
	}
	task, err := tx.task(ctx, closed.TaskID)
	if err != nil {
		return err
	}
	if by := op.Value(task.ResolvedBy); (by == System || by == poolActor(closed.Lease.PoolID)) && task.ResolvedAt.After(closed.OpenedAt) {
		if err := errors.Join(tx.setResolution(ctx, task, nil), tx.SaveTask(ctx, task)); err != nil {
			return err
		}
	}
	hold := rules.Brake(op.CauseLeaseFailed, reason)
	hold.PoolID = &closed.Lease.PoolID
	return tx.holdTask(ctx, task, hold)
}

// TopicCheckouts says that a checkout has been closed.
const TopicCheckouts db.Topic = "checkouts"

// SweepCheckouts closes those whose workers have had their time to save.
func (e *Engine) SweepCheckouts(ctx context.Context) error {
	rows, err := e.Reader().CheckoutsOpen(ctx)
	for _, row := range rows {
		if !checkoutOf(db.CheckoutGetRow(row)).overdue(e.Now()) {
			continue
		}
		err = errors.Join(err, e.AsSystem(ctx, row.Checkout.SpaceID, func(tx *Tx) error {
			checkout, err := tx.CheckoutOf(ctx, row.Checkout.TokenHash)
			if err != nil || !checkout.overdue(tx.Now) {
				return err
			}
			checkout.Failure = new(LateSave + "; any checkpoint that it made goes to a rescue ref")
			return tx.CloseCheckout(ctx, checkout)
		}))
	}
	return err
}
