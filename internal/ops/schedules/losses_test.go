package schedules_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
)

// lose starts the pool's next lease and lets it go silent.
func (c clockwork) lose() {
	c.T.Helper()
	worker := c.Start(c.pool.ID)
	c.pass(3 * time.Minute)
	c.Sweep()
	require.Equal(c.T, op.LeaseLost, c.Lease(worker.Lease.ID).State)
}

// loseWhileArchived loses a lease that cannot be restarted until the test unarchives the pool.
func (c clockwork) loseWhileArchived() {
	c.T.Helper()
	c.Start(c.pool.ID)
	// The operation refuses a pool with a lease in flight, and a loss is restarted before it could be called.
	c.Exec(`UPDATE pools SET archived_at = now()`)
	c.pass(3 * time.Minute)
	c.Sweep()
	require.Equal(c.T, op.LeaseLost, c.leases()[0].State)
}

func (c clockwork) active() []op.Lease {
	c.Sweep()
	return c.Admin.Do(op.LeasesList, op.LeaseFilter{Active: true}).Items
}

// atWideSubjects runs a test for a workflow and for the space, each with a first lease minted.
func atWideSubjects(t *testing.T, test func(*testing.T, clockwork, op.ScheduledRule)) {
	t.Parallel()
	for kind, subject := range map[op.SubjectKind]op.Ref{op.SubjectWorkflow: "dev", op.SubjectSpace: ""} {
		t.Run(string(kind), func(t *testing.T) {
			c := newClockwork(t)
			rule := c.hourly(kind, subject)
			c.nextHour(rule)
			test(t, c, rule)
		})
	}
}

func TestALostLeaseIsRestartedOffScheduleUntilThreeAreLost(t *testing.T) {
	atWideSubjects(t, func(t *testing.T, c clockwork, rule op.ScheduledRule) {
		task := c.NewTask("dev")
		c.update(rule, settings{Enabled: new(false)})
		for range 2 {
			c.lose()
			require.Len(t, c.active(), 1, "though the rule is neither enabled nor due")
		}
		c.lose()
		assert.Empty(t, c.active())
		assert.Nil(t, c.Task(task).Hold)
		lost := c.Admin.Do(op.LeasesList, op.LeaseFilter{State: op.LeaseLost}).Items
		require.Len(t, lost, 3)
		assert.Equal(t, *rule.SubjectKind, lost[0].SubjectKind)

		c.nextHour(c.update(rule, settings{Enabled: new(true)}))
		c.Start(c.pool.ID).Succeed()
		c.nextHour(rule)
		c.lose()
		assert.Empty(t, c.active(), "not even a success resets the count")
	})
}

func TestAnArchivedPoolIsRestartedOnceItIsBack(t *testing.T) {
	atWideSubjects(t, func(t *testing.T, c clockwork, _ op.ScheduledRule) {
		c.loseWhileArchived()
		assert.Empty(t, c.active())
		c.pass(23 * time.Hour)
		c.Admin.Do(op.PoolsUnarchive, byID(c.pool.ID))
		assert.Len(t, c.active(), 1)
	})
}

func TestALossOfADayAgoIsNotRestarted(t *testing.T) {
	atWideSubjects(t, func(t *testing.T, c clockwork, _ op.ScheduledRule) {
		c.loseWhileArchived()
		c.pass(24 * time.Hour)
		c.Admin.Do(op.PoolsUnarchive, byID(c.pool.ID))
		assert.Empty(t, c.active())
	})
}

func TestALaterLeaseStandsInForALostOne(t *testing.T) {
	atWideSubjects(t, func(t *testing.T, c clockwork, rule op.ScheduledRule) {
		c.loseWhileArchived()
		c.Admin.Do(op.PoolsUnarchive, byID(c.pool.ID))
		c.nextHour(rule)
		assert.Len(t, c.active(), 1)
		c.Start(c.pool.ID).Fail("broken")
		assert.Empty(t, c.active())
	})
}

func TestALostLeaseAtATaskWaitsForTheNextTickAndHoldsNothing(t *testing.T) {
	c := newClockwork(t)
	task := c.NewTask("dev")
	rule := c.hourly(op.SubjectTask, op.Ref(task.Key))
	for range 3 {
		c.nextHour(rule)
		c.lose()
		assert.Empty(t, c.active())
	}
	assert.Nil(t, c.Task(task).Hold)
}
