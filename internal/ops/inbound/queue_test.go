package inbound_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/testkit"
)

// dispatcher is an inbox whose one rule starts the pool on the task that an event names.
type dispatcher struct {
	*inbox
	rule op.InboundRule
	task op.Task
}

func newDispatcher(t *testing.T) dispatcher {
	b := newInbox(t, op.SchemeGitHub)
	return dispatcher{b, b.rule(op.InboundDispatch, op.InboundRuleSettings{Task: "{{ event.task }}", PoolID: "fixer"}), b.NewTask("dev")}
}

func (d dispatcher) send() op.Match { return d.match(fmt.Sprintf(`{"task": %q}`, d.task.Key)) }

func (d dispatcher) now(match op.Match) op.Match { return d.delivery(match.DeliveryID).Matches[0] }

func (d dispatcher) queue() []op.Match {
	return d.Admin.Do(op.InboundQueueList, op.QueueFilter{}).Items
}

func (d dispatcher) hold(kind op.HoldKind) {
	d.Admin.Do(op.TasksSetHold, op.HoldSet{TaskRef: testkit.TaskRef(d.task), Kind: kind, Reason: "wait for me"})
}

func (d dispatcher) move(stage op.Ref) {
	d.Admin.Do(op.TasksTransition, op.TaskTransition{TaskRef: testkit.TaskRef(d.task), ToStageID: stage, Force: true})
}

func TestADispatchStartsThePoolAtWhateverStage(t *testing.T) {
	d := newDispatcher(t)
	d.move("done")
	d.hold(op.HoldAdvisory)
	match := d.send()
	require.Equal(t, op.MatchDone, match.State)
	assert.Nil(t, match.Reason)
	lease := d.Start(d.pool.ID).Lease
	assert.Equal(t, []any{*match.LeaseID, op.OriginInbound, d.task.ID}, []any{lease.ID, lease.Origin, *lease.TaskID})
}

func TestASuppressedMatchFailsForGood(t *testing.T) {
	// Each suppresses dispatch, and returns what lifts that.
	for reason, suppress := range map[string]func(dispatcher) func(){
		"wait for me": func(d dispatcher) func() {
			d.hold(op.HoldBlocking)
			return func() { d.Admin.Do(op.TasksClearHold, testkit.TaskRef(d.task)) }
		},
		"depends on": func(d dispatcher) func() {
			blocker := d.NewTask("dev")
			d.Admin.Do(op.DependenciesCreate, op.DependencyCreate{OfTask: testkit.OfTask(d.task), BlockerID: op.ID(blocker.ID)})
			return func() { d.Admin.Do(op.TasksResolve, op.TaskResolve{TaskRef: testkit.TaskRef(blocker)}) }
		},
		"approved": func(d dispatcher) func() {
			d.RequireCheck("doing", d.Check("approved").Code)
			d.move("doing")
			return func() {
				d.Admin.Do(op.CheckResultsSet, op.CheckResultSet{OfTask: testkit.OfTask(d.task), Code: "approved", State: op.CheckPassed})
			}
		},
	} {
		t.Run(reason, func(t *testing.T) {
			d := newDispatcher(t)
			d.send()
			worker := d.Start(d.pool.ID)
			lift := suppress(d)
			waiting := []op.Match{d.send(), d.send()}
			assert.Equal(t, waiting, d.queue(), "they are judged only when their turn comes")

			worker.Succeed()
			failed := []op.Match{waiting[0], waiting[1], d.send()}
			lift()
			d.Sweep()
			for _, match := range failed {
				assertFailed(t, d.now(match), reason)
			}
			assert.Len(t, d.Leases(d.task), 1)
			assert.Len(t, d.Entries(d.task, op.InboundFailed), 2)

			replayed := d.Admin.Do(op.InboundDeliveriesReplay, op.DeliveryReplay{ByID: byID(failed[0].DeliveryID)})
			assert.Equal(t, op.MatchDone, replayed.Matches[1].State)
		})
	}
}

func TestAHoldThatIsGoneByItsTurnDoesNotFailAMatch(t *testing.T) {
	d := newDispatcher(t)
	d.send()
	worker := d.Start(d.pool.ID)
	d.hold(op.HoldBlocking)
	match := d.send()
	d.Admin.Do(op.TasksClearHold, testkit.TaskRef(d.task))
	worker.Succeed()
	assert.Equal(t, op.MatchDone, d.now(match).State)
}

func TestMatchesWaitForThePoolsLeaseAndRunInOrder(t *testing.T) {
	d := newDispatcher(t)
	d.send()
	waiting := []op.Match{d.send(), d.send(), d.send()}
	d.Admin.Do(op.InboundRulesUpdate, op.InboundRuleUpdate{ByID: byID(d.rule.ID), Enabled: new(false)})
	for len(waiting) > 0 {
		require.Equal(t, waiting, d.queue())
		d.Start(d.pool.ID).Succeed()
		active := d.Task(d.task).ActiveLeases
		require.Len(t, active, 1, "the report that ends one lease mints the next, though the rule is disabled")
		assert.Equal(t, active[0].ID, op.Value(d.now(waiting[0]).LeaseID))
		waiting = waiting[1:]
	}
	assert.Empty(t, d.queue())
}

func TestAMatchWaitsForNoOtherLease(t *testing.T) {
	d := newDispatcher(t)
	d.Pool("other")
	d.Admin.Do(op.TasksAssign, op.TaskAssign{TaskRef: testkit.TaskRef(d.task), Assignee: "pool:other"})
	d.Admin.Do(op.TasksAssign, op.TaskAssign{TaskRef: testkit.TaskRef(d.NewTask("dev")), Assignee: "pool:fixer"})
	d.Start(d.pool.ID)

	match := d.send()
	require.Equal(t, op.MatchDone, match.State, "a full pool fails nothing")
	assert.Equal(t, op.LeasePending, d.Lease(*match.LeaseID).State)
	assert.Nil(t, d.Acquire(d.pool.ID))
}

func TestAPausedPoolsLeaseIsMintedAndWaits(t *testing.T) {
	d := newDispatcher(t)
	d.Admin.Do(op.PoolsUpdate, op.PoolUpdate{ByID: byID(d.pool.ID), Paused: new(true)})
	match := d.send()
	require.Equal(t, op.MatchDone, match.State)
	assert.Nil(t, d.Acquire(d.pool.ID))
	d.Admin.Do(op.PoolsUpdate, op.PoolUpdate{ByID: byID(d.pool.ID), Paused: new(false)})
	assert.Equal(t, *match.LeaseID, d.Start(d.pool.ID).Lease.ID)
}

func TestARemovedMatchNeverRuns(t *testing.T) {
	d := newDispatcher(t)
	done, removed, kept := d.send(), d.send(), d.send()
	d.Admin.Refused(op.InboundQueueRemove, byID(done.ID), "not_queued")
	d.NewSpace("WEB").Refused(op.InboundQueueRemove, byID(removed.ID), op.CodeNotFound)
	d.Admin.Do(op.InboundQueueRemove, byID(removed.ID))
	d.Admin.Do(op.InboundDeliveriesReplay, op.DeliveryReplay{ByID: byID(kept.DeliveryID)})
	assert.Equal(t, []op.Match{kept}, d.queue(), "a replay does not queue it twice")
	assert.Len(t, d.Admin.Do(op.InboundQueueList, op.QueueFilter{TaskID: op.Ref(d.task.Key), PoolID: "fixer"}).Items, 1)
	assert.Empty(t, d.Admin.Do(op.InboundQueueList, op.QueueFilter{TaskID: op.ID(d.NewTask("dev").ID)}).Items)

	d.Start(d.pool.ID).Succeed()
	d.Start(d.pool.ID).Succeed()
	assertFailed(t, d.now(removed), "removed it from the queue")
	assert.Len(t, d.Leases(d.task), 2)
}

func TestAFailedLeaseOrAnArchivedTaskEmptiesTheQueue(t *testing.T) {
	d := newDispatcher(t)
	d.send()
	match := d.send()
	d.Start(d.pool.ID).Fail("broken")
	assertFailed(t, d.now(match), "lease failed: broken")

	d.task = d.NewTask("dev")
	d.send()
	match = d.send()
	d.Admin.Do(op.TasksArchive, testkit.TaskRef(d.task))
	assertFailed(t, d.now(match), "is archived")
	assert.Empty(t, d.queue())
}

func TestInboundDispatchesCountAgainstTheRunawayCap(t *testing.T) {
	d := newDispatcher(t)
	d.Admin.Do(op.SpacesUpdate, op.SpaceUpdate{MaxUnattendedDispatches: new(int32(2))})
	for range 2 {
		d.send()
		d.Start(d.pool.ID).Succeed()
	}
	match := d.send()
	hold := d.Task(d.task).Hold
	require.True(t, hold.Is(op.CauseRunaway))
	assertFailed(t, match, hold.Reason)
}

func TestTheSentinelWaitsOnlyForTheStagesOwnPools(t *testing.T) {
	d := newDispatcher(t)
	d.send()
	d.Start(d.pool.ID)
	d.Sentinel("todo", op.NoneRequired, "doing")
	assert.Equal(t, "doing", d.Task(d.task).Stage.Key, "an inbound lease of another pool holds nothing back")

	d.Admin.Do(op.PoolsUpdate, op.PoolUpdate{ByID: byID(d.pool.ID), Size: new(int32(2))})
	d.Assign("todo", d.pool.ID)
	d.task = d.NewTask("dev")
	d.send()
	d.Start(d.pool.ID).Succeed()
	assert.Equal(t, "todo", d.Task(d.task).Stage.Key, "the queued match has its turn first")
	d.Start(d.pool.ID).Succeed()
	assert.Equal(t, "doing", d.Task(d.task).Stage.Key)
}

func TestALostInboundLeaseIsNotRestartedAndFreesTheQueue(t *testing.T) {
	d := newDispatcher(t)
	matches := []op.Match{d.send(), d.send(), d.send()}
	for _, match := range matches {
		assert.Equal(t, op.Value(d.now(match).LeaseID), d.Start(d.pool.ID).Lease.ID)
		d.Advance(3 * time.Minute)
		d.Sweep()
	}
	assert.Len(t, d.Leases(d.task), 3)
	assert.Nil(t, d.Task(d.task).Hold)
}
