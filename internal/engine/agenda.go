package engine

import (
	"context"
	"reflect"
	"slices"

	"cadence/db"
)

// batch is how many tasks one transaction settles, and how many leases it admits, before it leaves
// the rest as due. That bounds how long the space's lock is held.
const batch = 50

// agenda is what a transaction has yet to do because of what it has done.
type agenda struct {
	toSettle []int64
	// freedWIPs are constraints that may now have room for a task that waits on them.
	freedWIPs []int64
	// externalPools are those that may now have a lease for a waiting worker.
	externalPools []int64
	// admission says that a container lease may now fit, and review that a pending lease may have a wait to note.
	admission, review bool
	settled           int
	admitted          int
}

// Follow has the rules look at the tasks before the transaction ends.
func (tx *Tx) Follow(taskIDs ...int64) {
	if len(taskIDs) == 1 && slices.Contains(tx.toSettle, taskIDs[0]) {
		return
	}
	tx.toSettle = append(tx.toSettle, taskIDs...)
}

// Settle does all that follows from the transaction so far. Write calls it at the end; call it
// sooner to read the outcome.
func (tx *Tx) Settle(ctx context.Context) error {
	defer tx.actAsSystem()()
	for {
		var err error
		switch {
		case len(tx.toSettle) > 0 && tx.settled >= batch:
			err = tx.leaveDue(ctx)
		case len(tx.toSettle) > 0:
			id := tx.toSettle[0]
			tx.toSettle, tx.settled = tx.toSettle[1:], tx.settled+1
			err = tx.settleApart(ctx, id)
		case len(tx.freedWIPs) > 0:
			err = tx.followFirstWaiter(ctx)
		case tx.admission:
			tx.admission = false
			err = tx.admit(ctx)
		default:
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// conclude is a transaction's last work. Only now is it known which leases are left waiting.
func (tx *Tx) conclude(ctx context.Context) error {
	if err := tx.Settle(ctx); err != nil {
		return err
	}
	if err := tx.serveWorkers(ctx); err != nil {
		return err
	}
	if tx.review {
		if err := tx.reviewWaits(ctx); err != nil {
			return err
		}
	}
	return tx.writeEffects(ctx)
}

func (tx *Tx) leaveDue(ctx context.Context) error {
	ids := tx.toSettle
	tx.toSettle = nil
	for _, id := range ids {
		if task := tx.tasks[id]; task != nil {
			task.ReviewAt = &tx.Now
		}
	}
	tx.Wake(TopicDue)
	return tx.later.TasksMarkDue(ctx, tx.Now, ids)
}

func (tx *Tx) followFirstWaiter(ctx context.Context) error {
	id, err := tx.DB.TaskIDFirstWaitingForWIP(ctx, tx.freedWIPs[0])
	tx.freedWIPs = tx.freedWIPs[1:]
	if db.IsNoRows(err) {
		return nil
	}
	tx.Follow(id)
	return err
}

// StagesChanged has the rules look again at every open task at the stages, after a change to
// their rules, their workflow or their space. Tasks loaded before must be loaded again.
func (tx *Tx) StagesChanged(ctx context.Context, stageIDs ...int64) error {
	tx.cache = newCache()
	if err := tx.DB.TasksMarkDueAtStages(ctx, tx.Now, stageIDs); err != nil {
		return err
	}
	return tx.followDue(ctx)
}

// followDue takes one more than a batch, so that what is left over wakes the drain.
func (tx *Tx) followDue(ctx context.Context) error {
	ids, err := tx.DB.TaskIDsDueIn(ctx, db.TaskIDsDueInParams{SpaceID: tx.Space.ID, Now: tx.Now, MaxRows: batch + 1})
	tx.Follow(ids...)
	return err
}

// WIPChanged offers a constraint's room to the tasks that wait on it, after it was changed or deleted.
func (tx *Tx) WIPChanged(constraintID int64) {
	tx.freedWIPs = append(tx.freedWIPs, constraintID)
}

// PoolChanged has admission look again at a pool's queue, after the pool was changed.
func (tx *Tx) PoolChanged(ctx context.Context, poolID int64) error {
	tx.admission = true
	tx.Wake(poolTopic(poolID))
	return tx.DB.LeaseQueueReview(ctx, tx.Space.ID, poolID)
}

// SpaceChanged has admission look again at every queue, if the change bears on the space's room.
func (tx *Tx) SpaceChanged(ctx context.Context, space db.Space) error {
	before := tx.Space
	tx.Space = space
	if reflect.DeepEqual(before.MaxMillicpus, space.MaxMillicpus) && (before.ArchivedAt == nil) == (space.ArchivedAt == nil) {
		return nil
	}
	return tx.QueuesChanged(ctx)
}

// QueuesChanged has admission look again at every queue in the space.
func (tx *Tx) QueuesChanged(ctx context.Context) error {
	tx.admission = true
	tx.Wake(topicRoom)
	return tx.DB.LeaseQueueReview(ctx, tx.Space.ID, 0)
}
