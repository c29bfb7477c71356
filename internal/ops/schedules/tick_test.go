package schedules_test

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/testkit"
)

func TestATickLeasesItsSubjectAndMovesNothing(t *testing.T) {
	c := newClockwork(t)
	task := c.NewTask("dev")
	for kind, subject := range map[op.SubjectKind]op.Ref{op.SubjectTask: op.Ref(task.Key), op.SubjectWorkflow: "dev", op.SubjectSpace: ""} {
		rule := c.hourly(kind, subject)
		tick := c.nextHour(rule)
		assert.Equal(t, []any{op.TickStarted, rule.NextRuns[0], c.Engine.Now()}, []any{tick.Outcome, tick.DueAt, tick.RanAt})
		lease := c.Start(c.pool.ID).Succeed()
		assert.Equal(t, []any{*tick.LeaseID, kind, *rule.SubjectID, op.OriginSchedule}, []any{lease.ID, lease.SubjectKind, lease.SubjectID, lease.Origin})
	}
	assert.Equal(t, "todo", c.Task(task).Stage.Key)
}

func TestATimeRunsOnceAndOnlyWhenDue(t *testing.T) {
	c := newClockwork(t)
	rule := c.hourly(op.SubjectSpace, "")
	c.set("2030-03-01T12:59:59Z")
	assert.Zero(t, c.fire(rule))

	// Temporal's clock is a second ahead of ours, and it repeats itself.
	var ticks sync.WaitGroup
	for range 8 {
		ticks.Go(func() { assert.NoError(t, c.Engine.Tick(t.Context(), rule.ID, at("2030-03-01T13:00:00Z"))) })
	}
	ticks.Wait()
	c.Start(c.pool.ID).Succeed()
	c.update(rule, settings{Name: op.Set("renamed")})
	c.pass(time.Minute)
	assert.Equal(t, op.TickStarted, c.fire(rule).Outcome)
	assert.Len(t, c.leases(), 1)
}

func TestAfterAnOutageOneMissedTimeRuns(t *testing.T) {
	for name, in := range map[string]settings{"cron": {Cron: "0 * * * *"}, "interval": {EverySeconds: new(int32(3600))}} {
		t.Run(name, func(t *testing.T) {
			c := newClockwork(t)
			in.PoolID, in.SubjectKind = "night", op.SubjectSpace
			rule := c.create(in)
			c.set("2030-03-04T07:20:00Z")
			require.NoError(t, c.Engine.Tick(t.Context(), rule.ID, rule.NextRuns[0]))
			c.Start(c.pool.ID).Succeed()
			require.NoError(t, c.Engine.Tick(t.Context(), rule.ID, rule.NextRuns[1]))
			assert.Equal(t, at("2030-03-04T07:00:00Z"), c.fire(rule).DueAt)
			assert.Len(t, c.leases(), 1)
		})
	}
}

func TestFixedTimesRunOnceOnTheDaysThatClocksChange(t *testing.T) {
	for _, day := range [][3]string{
		{"2030-03-10T00:00:00-05:00", "2030-03-10T01:30:00-05:00", "2030-03-10T03:00:00-04:00"},
		{"2030-11-03T00:00:00-04:00", "2030-11-03T01:30:00-04:00", "2030-11-03T02:30:00-05:00"},
	} {
		t.Run(day[0][:10], func(t *testing.T) {
			c := newClockwork(t)
			for i, expression := range []string{"30 1 * * *", "30 2 * * *"} {
				c.set(day[0])
				rule := c.create(settings{PoolID: "night", SubjectKind: op.SubjectSpace, Cron: expression, TimeZone: "America/New_York"})
				var ran []time.Time
				for range 12 {
					c.pass(30 * time.Minute)
					c.fire(rule)
					if worker := c.Acquire(c.pool.ID); worker != nil {
						ran = append(ran, worker.Succeed().CreatedAt)
					}
				}
				assert.Equal(t, []time.Time{at(day[i+1])}, ran, expression)
			}
		})
	}
}

func TestADisabledRuleRunsNothingAndNoEditRunsThePast(t *testing.T) {
	c := newClockwork(t)
	rule := c.update(c.hourly(op.SubjectSpace, ""), settings{Enabled: new(false)})
	assert.Zero(t, c.nextHour(rule))
	assert.Zero(t, c.fire(c.update(rule, settings{Enabled: new(true)})))
	c.pass(20 * time.Minute)
	assert.Zero(t, c.fire(c.update(rule, settings{Cron: "15 * * * *"})))

	c.pass(time.Hour)
	assert.Equal(t, op.TickStarted, c.fire(c.update(rule, settings{Cron: "15 * * * *"})).Outcome, "an edit that changes nothing loses no tick")
}

func TestAnArchivedSpaceIsSkipped(t *testing.T) {
	c := newClockwork(t)
	leasing := c.hourly(op.SubjectSpace, "")
	creating := c.create(settings{Cron: "@hourly", Template: &op.TaskTemplate{WorkflowID: "dev", Title: "Nightly"}})
	c.Admin.Do(op.SpacesArchive, op.InSpace{})
	assertIdle(t, c.nextHour(leasing), op.TickSkipped, "space is archived")
	assertIdle(t, c.fire(creating), op.TickSkipped, "space is archived")

	c.Admin.Do(op.SpacesUnarchive, op.InSpace{})
	c.fire(leasing)
	assert.Empty(t, c.leases(), "a skipped time is spent")
	assert.Equal(t, op.TickStarted, c.nextHour(leasing).Outcome)
}

func TestARuleSaysWhenItsPoolOrSubjectIsGone(t *testing.T) {
	c := newClockwork(t)
	c.Workflow("spare", "only")
	task := c.NewTask("dev")
	atWorkflow, atTask, atSpace := c.hourly(op.SubjectWorkflow, "spare"), c.hourly(op.SubjectTask, op.Ref(task.Key)), c.hourly(op.SubjectSpace, "")
	creating := c.create(settings{Cron: "@hourly", Template: &op.TaskTemplate{WorkflowID: "spare", Title: "Nightly"}})

	c.Admin.Do(op.WorkflowsDelete, op.ByID{ID: "spare"})
	c.Admin.Do(op.TasksArchive, testkit.TaskRef(task))
	assertIdle(t, c.nextHour(atWorkflow), op.TickFailed, "was not found")
	assertIdle(t, c.fire(creating), op.TickFailed, "was not found")
	assertIdle(t, c.fire(atTask), op.TickFailed, "OPS-1 is archived")
	c.Admin.Do(op.PoolsArchive, byID(c.pool.ID))
	assertIdle(t, c.fire(atSpace), op.TickFailed, "pool night is archived")
	c.Admin.Do(op.PoolsDelete, byID(c.pool.ID))
	assertIdle(t, c.nextHour(atSpace), op.TickFailed, "pool was deleted")

	c.update(atWorkflow, settings{Enabled: new(false)})
	c.update(atSpace, settings{PoolID: op.ID(c.Pool("day").ID)})
	assert.Equal(t, op.TickStarted, c.nextHour(atSpace).Outcome)
}

func TestATickIsSkippedWhileThePoolIsLiveAtTheSubject(t *testing.T) {
	c := newClockwork(t)
	task := c.NewTask("dev")
	rule := c.hourly(op.SubjectTask, op.Ref(task.Key))
	c.Admin.Do(op.TasksAssign, op.TaskAssign{TaskRef: testkit.TaskRef(task), Assignee: "pool:night"})
	assertIdle(t, c.nextHour(rule), op.TickSkipped, "still pending")
	worker := c.Start(c.pool.ID)
	assertIdle(t, c.nextHour(rule), op.TickSkipped, "still running")
	assert.Equal(t, op.TickStarted, c.nextHour(c.hourly(op.SubjectSpace, "")).Outcome, "another subject")

	c.Admin.Do(op.LeasesCancel, op.LeaseCancel{ID: worker.Lease.ID, Hold: new(false)})
	c.Sweep()
	assert.Len(t, c.Leases(task), 1, "nothing was queued behind it")
	c.Pool("other")
	c.Admin.Do(op.TasksAssign, op.TaskAssign{TaskRef: testkit.TaskRef(task), Assignee: "pool:other"})
	assert.Equal(t, op.TickStarted, c.nextHour(rule).Outcome, "another pool")
}

func TestATickHeedsNoDependencyCheckOrHold(t *testing.T) {
	c := newClockwork(t)
	c.RequireCheck("doing", c.Check("approved").Code)
	blocker := c.NewTask("dev")
	task := c.NewTask("dev", func(in *op.TaskCreate) {
		in.StageID, in.Force, in.DependsOn = "doing", true, []op.Ref{op.Ref(blocker.Key)}
	})
	rule := c.hourly(op.SubjectTask, op.Ref(task.Key))
	c.nextHour(rule)
	c.Start(c.pool.ID).Succeed()

	c.Admin.Do(op.TasksSetHold, op.HoldSet{TaskRef: testkit.TaskRef(task), Kind: op.HoldBlocking, Reason: "wait"})
	assert.Equal(t, op.TickStarted, c.nextHour(rule).Outcome)
	c.Acquire(c.pool.ID).Refused(op.LeaseClaim, op.LeaseRef{}, op.CodeTaskOnHold)
}

func TestScheduledLeasesNeitherRunAwayNorHoldTheSentinelBack(t *testing.T) {
	c := newClockwork(t)
	c.Admin.Do(op.SpacesUpdate, op.SpaceUpdate{MaxUnattendedDispatches: new(int32(1))})
	task := c.NewTask("dev")
	rule := c.hourly(op.SubjectTask, op.Ref(task.Key))
	for range 3 {
		c.nextHour(rule)
		c.Start(c.pool.ID).Succeed()
	}
	c.nextHour(rule)
	c.Start(c.pool.ID)
	c.Sentinel("todo", op.NoneRequired, "doing")
	assert.Equal(t, "doing", c.Task(task).Stage.Key)
}

func TestATemplateCreatesATaskUnlessTheLastIsOpen(t *testing.T) {
	c := newClockwork(t)
	c.Assign("doing", c.pool.ID)
	rule := c.create(settings{Cron: "0 * * * *", TimeZone: "Asia/Tokyo", Template: &op.TaskTemplate{
		WorkflowID: "dev", StageID: new(op.Ref("doing")), Title: "Audit {{ due | date: '%Y-%m-%d %H:%M' }}", Labels: []string{"audit"},
	}})
	first := c.Task(op.Task{ID: *c.nextHour(rule).TaskID})
	assert.Equal(t, []any{"Audit 2030-03-01 22:00", "doing", []string{"audit"}, 1}, []any{first.Title, first.Stage.Key, first.Labels, len(first.ActiveLeases)})
	for range 2 {
		assertIdle(t, c.nextHour(rule), op.TickSkipped, "OPS-1, is still open")
	}

	c.Admin.Do(op.TasksResolve, op.TaskResolve{TaskRef: testkit.TaskRef(first)})
	second := op.Task{ID: *c.nextHour(rule).TaskID}
	assertIdle(t, c.nextHour(rule), op.TickSkipped, "OPS-2, is still open")
	c.Admin.Do(op.TasksArchive, testkit.TaskRef(second))
	limit := c.WIP("dev", 0, "doing")
	assertIdle(t, c.nextHour(rule), op.TickFailed, "limit")
	c.Admin.Do(op.WIPConstraintsDelete, byID(limit.ID))
	assert.Equal(t, op.TickStarted, c.nextHour(rule).Outcome)
}
