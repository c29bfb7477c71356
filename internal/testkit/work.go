package testkit

import (
	"slices"

	"github.com/stretchr/testify/require"

	"cadence/api/op"
)

// TaskRef names a task in an operation's input.
func TaskRef(task op.Task) op.TaskRef { return op.TaskRef{ID: op.ID(task.ID)} }

// OfTask names the task that something belongs to.
func OfTask(task op.Task) op.OfTask { return op.OfTask{TaskID: op.ID(task.ID)} }

// NewTask creates a task at the workflow's first stage, or as adjust says.
func (k *Kit) NewTask(workflowKey string, adjust ...func(*op.TaskCreate)) op.Task {
	k.T.Helper()
	in := op.TaskCreate{WorkflowID: op.Ref(workflowKey), Title: "A task"}
	for _, change := range adjust {
		change(&in)
	}
	return k.Admin.Do(op.TasksCreate, in)
}

// Task reads a task again.
func (k *Kit) Task(task op.Task) op.Task {
	k.T.Helper()
	return k.Admin.Do(op.TasksGet, TaskRef(task))
}

// Lease reads a lease.
func (k *Kit) Lease(id int64) op.Lease {
	k.T.Helper()
	return k.Admin.Do(op.LeasesGet, op.LeaseRef{ID: id})
}

// Leases returns the task's leases, oldest first.
func (k *Kit) Leases(task op.Task) []op.Lease {
	k.T.Helper()
	leases := k.Admin.Do(op.LeasesList, op.LeaseFilter{TaskID: op.ID(task.ID), Limit: 500}).Items
	slices.Reverse(leases)
	return leases
}

// Entries returns the task's timeline entries of one kind.
func (k *Kit) Entries(task op.Task, kind op.EntryKind) []op.Entry {
	k.T.Helper()
	timeline := k.Admin.Do(op.TasksTimeline, op.TimelineQuery{TaskRef: TaskRef(task), Limit: 500})
	return slices.DeleteFunc(timeline.Items, func(entry op.Entry) bool { return entry.Kind != kind })
}

// Worker is the holder of a lease's token.
type Worker struct {
	Actor
	Lease op.Lease
}

// Acquire takes an external pool's next lease, or gives nil if there is none.
func (k *Kit) Acquire(poolID int64) *Worker {
	k.T.Helper()
	acquired := k.Admin.Do(op.PoolsAcquire, op.Acquire{ID: op.ID(poolID)})
	if acquired.Lease == nil {
		return nil
	}
	return &Worker{Actor: k.As(*acquired.Token).In(""), Lease: *acquired.Lease}
}

// Start acquires and claims an external pool's next lease, which must exist.
func (k *Kit) Start(poolID int64) *Worker {
	k.T.Helper()
	worker := k.Acquire(poolID)
	require.NotNil(k.T, worker, "pool %d should have a lease to give", poolID)
	worker.Lease = worker.Do(op.LeaseClaim, op.LeaseRef{}).Lease
	return worker
}

// Succeed reports success.
func (w *Worker) Succeed() op.Lease {
	w.Kit.T.Helper()
	return w.Do(op.LeaseComplete, op.Report{})
}

// Fail reports a failure.
func (w *Worker) Fail(reason string) op.Lease {
	w.Kit.T.Helper()
	return w.Do(op.LeaseComplete, op.Report{Outcome: op.Failure, Reason: reason})
}
