package engine

import (
	"context"
	"fmt"
	"slices"

	"cadence/api/op"
	"cadence/db"
)

// Subject is what a lease is for.
type Subject struct {
	Kind op.SubjectKind
	ID   int64
	// Task is set for a task subject.
	Task *db.Task
}

// TaskSubject makes a subject of a task.
func TaskSubject(task *db.Task) Subject {
	return Subject{Kind: op.SubjectTask, ID: task.ID, Task: task}
}

type subjectKey struct {
	kind op.SubjectKind
	id   int64
}

func (s Subject) key() subjectKey { return subjectKey{s.Kind, s.ID} }

func (s Subject) stay() int32 {
	if s.Task == nil {
		return 0
	}
	return s.Task.Stay
}

// Order asks for a pool's lease at a subject.
type Order struct {
	PoolID  int64
	Subject Subject
	Origin  op.LeaseOrigin
	// queuesSuccessor is for entering a stage, whose work a lease that has already started is not doing.
	queuesSuccessor bool
}

// Minted says what an order came to. Lease is nil if the cap on runaway work held the task instead.
type Minted struct {
	Lease *db.Lease
	// Reused is true if an active lease of the pool served the order.
	Reused bool
}

// Mint creates a pending lease, unless one that is active at the subject serves. It checks no hold,
// dependency or check: which of those apply depends on who orders.
func (tx *Tx) Mint(ctx context.Context, order Order) (Minted, error) {
	pool, err := tx.pool(ctx, order.PoolID)
	if err != nil {
		return Minted{}, err
	}
	if pool.ArchivedAt != nil {
		return Minted{}, op.Conflict("pool_archived", "pool %s is archived", pool.Name)
	}
	if task := order.Subject.Task; task != nil {
		if err := RequireUnarchived(task); err != nil {
			return Minted{}, err
		}
	}
	if lease, err := tx.leaseServing(ctx, order); err != nil || lease != nil {
		return Minted{Lease: lease, Reused: true}, err
	}
	if allowed, err := tx.chargeLease(ctx, order); err != nil || !allowed {
		return Minted{}, err
	}
	params := db.LeaseCreateParams{
		SpaceID: tx.Space.ID, PoolID: pool.ID, WorkerVersionID: pool.WorkerVersionID, Runtime: pool.Runtime,
		SubjectKind: order.Subject.Kind, SubjectID: order.Subject.ID, Origin: order.Origin, CreatedAt: tx.Now,
	}
	if task := order.Subject.Task; task != nil {
		params.TaskID, params.Stay, params.Priority = &task.ID, task.Stay, op.Value(task.Priority)
	}
	lease, err := tx.besideTasks.LeaseCreate(ctx, params)
	if err != nil {
		return Minted{}, err
	}
	delete(tx.leasing, order.Subject.key())
	tx.noteLease(&lease, pool, op.LeaseCreated, op.EntryData{Summary: fmt.Sprintf("queued lease %d of pool %s", lease.ID, pool.Name)})
	tx.Send(Message{Kind: LeaseMessage, SubjectID: lease.ID, NeedsStart: true})
	tx.queueChanged(&lease)
	return Minted{Lease: &lease}, nil
}

func (tx *Tx) activeLeases(ctx context.Context, subject Subject) ([]db.Lease, error) {
	if tx.leasing[subject.key()] != perhapsActive {
		return nil, nil
	}
	return tx.besideTasks.LeasesActiveAt(ctx, subject.Kind, subject.ID)
}

func (tx *Tx) leaseServing(ctx context.Context, order Order) (*db.Lease, error) {
	active, err := tx.activeLeases(ctx, order.Subject)
	if err != nil {
		return nil, err
	}
	for _, lease := range active {
		if lease.PoolID != order.PoolID {
			continue
		}
		if !lease.HoldsPlace {
			return &lease, tx.adopt(ctx, &lease, order)
		}
		if !order.queuesSuccessor {
			return &lease, nil
		}
	}
	return nil, nil
}

// adopt gives a rule's work to a lease that has not started.
func (tx *Tx) adopt(ctx context.Context, lease *db.Lease, order Order) error {
	switch order.Origin {
	case op.OriginStageRule:
	case op.OriginParentRule:
		// The child's work is wanted wherever the parent goes, so a move must not cancel the lease.
		lease.Origin = op.OriginParentRule
	default:
		return nil
	}
	lease.Stay = order.Subject.stay()
	return tx.storeLease(ctx, lease)
}

// queueChanged follows a lease joining its pool's queue or giving up its room.
func (tx *Tx) queueChanged(lease *db.Lease) {
	// An external pool's workers admit its leases, and it affects others only through a ceiling.
	tx.admission = tx.admission || lease.Runtime == op.RuntimeContainer || tx.Engine.hasCeiling(tx.Space)
	if lease.Runtime == op.RuntimeExternal && !slices.Contains(tx.externalPools, lease.PoolID) {
		tx.externalPools = append(tx.externalPools, lease.PoolID)
	}
	tx.review = true
	tx.Wake(poolTopic(lease.PoolID))
}
