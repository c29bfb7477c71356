package schedules_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/engine"
	"cadence/internal/testkit"
)

type settings = op.ScheduledRuleSettings

// clockwork is an install with the workflow dev and the pool night, whose clock stands still until
// the test moves it. It starts at ten past noon on Friday 1 March 2030.
type clockwork struct {
	*testkit.Kit
	pool op.Pool
	now  *atomic.Int64
}

func newClockwork(t *testing.T) clockwork {
	t.Parallel()
	c := clockwork{now: new(atomic.Int64)}
	c.set("2030-03-01T12:10:00Z")
	c.Kit = testkit.New(t, func(config *engine.Config) { config.Clock = func() time.Time { return time.Unix(c.now.Load(), 0) } })
	c.Workflow("dev", "todo", "doing")
	c.pool = c.Pool("night")
	return c
}

func at(text string) time.Time {
	instant, err := time.Parse(time.RFC3339, text)
	if err != nil {
		panic(err)
	}
	return instant.UTC()
}

func (c clockwork) set(text string)      { c.now.Store(at(text).Unix()) }
func (c clockwork) pass(d time.Duration) { c.now.Add(int64(d.Seconds())) }

func (c clockwork) create(in settings) op.ScheduledRule {
	c.T.Helper()
	return c.Admin.Do(op.ScheduledRulesCreate, op.ScheduledRuleCreate{ScheduledRuleSettings: in})
}

// hourly has the pool started at a subject on the hour.
func (c clockwork) hourly(kind op.SubjectKind, subject op.Ref) op.ScheduledRule {
	c.T.Helper()
	return c.create(settings{PoolID: "night", SubjectKind: kind, SubjectID: subject, Cron: "0 * * * *"})
}

func (c clockwork) update(rule op.ScheduledRule, in settings) op.ScheduledRule {
	c.T.Helper()
	return c.Admin.Do(op.ScheduledRulesUpdate, op.ScheduledRuleUpdate{ByID: byID(rule.ID), ScheduledRuleSettings: in})
}

// fire does what the rule's Temporal Schedule does, and returns the rule's last tick.
func (c clockwork) fire(rule op.ScheduledRule) op.Tick {
	c.T.Helper()
	require.NoError(c.T, c.Engine.Tick(c.T.Context(), rule.ID, c.Engine.Now()))
	return op.Value(c.Admin.Do(op.ScheduledRulesGet, byID(rule.ID)).LastTick)
}

// nextHour fires an hour on.
func (c clockwork) nextHour(rule op.ScheduledRule) op.Tick {
	c.T.Helper()
	c.pass(time.Hour)
	return c.fire(rule)
}

func (c clockwork) leases() []op.Lease {
	return c.Admin.Do(op.LeasesList, op.LeaseFilter{}).Items
}

func byID(id int64) op.ByID { return op.ByID{ID: op.ID(id)} }

func assertIdle(t testing.TB, tick op.Tick, outcome op.TickOutcome, reason string) {
	t.Helper()
	require.Equal(t, outcome, tick.Outcome)
	require.Contains(t, op.Value(tick.Reason), reason)
	require.Nil(t, tick.LeaseID)
	require.Nil(t, tick.TaskID)
}
