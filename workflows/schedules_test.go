package workflows

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/protobuf/types/known/timestamppb"

	"cadence/api/op"
	"cadence/internal/engine"
	"cadence/internal/rules/cron"
	"cadence/internal/testkit"
)

// scheduler is an install on a real Temporal, with the pool night.
type scheduler struct {
	*testkit.Kit
	*Service
}

func TestSchedulesOnTemporal(t *testing.T) {
	t.Parallel()
	k := testkit.New(t)
	k.Pool("night")
	service := newService(t, k)

	for name, test := range map[string]func(scheduler, *testing.T){
		"a running service ticks":       scheduler.testTick,
		"edits reach the schedule":      scheduler.testEdits,
		"reconciling mends the rest":    scheduler.testReconcile,
		"it fires whenever cron is due": scheduler.testCalendars,
	} {
		t.Run(name, func(t *testing.T) { test(scheduler{k, service}, t) })
	}
}

func (s scheduler) create(in op.ScheduledRuleSettings) op.ScheduledRule {
	in.PoolID, in.SubjectKind = "night", op.SubjectSpace
	return s.Admin.Do(op.ScheduledRulesCreate, op.ScheduledRuleCreate{ScheduledRuleSettings: in})
}

// flush syncs the schedules that the outbox names, as the relay does.
func (s scheduler) flush(t *testing.T) {
	for _, id := range s.takeMessages() {
		s.sync(t, id)
	}
}

func (s scheduler) sync(t *testing.T, ruleID int64) {
	soon(t, func(c *assert.CollectT) { assert.NoError(c, s.syncSchedule(t.Context(), ruleID)) })
}

func (s scheduler) takeMessages() []int64 {
	return s.Scalar[[]int64](`WITH taken AS (DELETE FROM outbox WHERE kind = $1 RETURNING subject_id) SELECT array_agg(subject_id) FROM taken`, engine.ScheduleMessage)
}

// state gives a schedule's note and whether it is paused, or that it is gone.
func (s scheduler) state(ctx context.Context, id string) string {
	described, err := s.Client.ScheduleClient().GetHandle(ctx, id).Describe(ctx)
	switch {
	case is[*serviceerror.NotFound](err):
		return "gone"
	case err != nil:
		return err.Error()
	case described.Schedule.State.Paused:
		return "paused " + described.Schedule.State.Note
	default:
		return described.Schedule.State.Note
	}
}

func (s scheduler) testTick(t *testing.T) {
	// Its message is lost, so only the reconcile at start-up can create the schedule.
	created := s.create(op.ScheduledRuleSettings{Cron: "@yearly"})
	s.takeMessages()
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { s.Run(ctx) })
	defer running.Wait()
	defer stop()
	soon(t, func(c *assert.CollectT) { assert.Regexp(c, "^@yearly", s.state(ctx, ScheduleID(created.ID))) })

	rule := op.ByID{ID: op.ID(created.ID)}
	s.Admin.Do(op.ScheduledRulesUpdate, op.ScheduledRuleUpdate{ByID: rule, EverySeconds: new(int32(1))})
	soon(t, func(c *assert.CollectT) {
		shown, err := s.Admin.Try(op.ScheduledRulesGet, rule)
		assert.NoError(c, err)
		assert.Equal(c, op.TickSkipped, op.Value(shown.LastTick).Outcome)
	})
	assert.Len(t, s.Admin.Do(op.LeasesList, op.LeaseFilter{}).Items, 1, "the first tick's lease is why a later one is skipped")
	s.Admin.Do(op.ScheduledRulesDelete, rule)
	soon(t, func(c *assert.CollectT) { assert.Equal(c, "gone", s.state(ctx, ScheduleID(created.ID))) })
}

func (s scheduler) testEdits(t *testing.T) {
	rule := s.create(op.ScheduledRuleSettings{Cron: "0 3 1 1 *", TimeZone: "Europe/Paris"})
	ref := op.ByID{ID: op.ID(rule.ID)}
	becomes := func(want string) {
		s.flush(t)
		// A message can be repeated.
		s.sync(t, rule.ID)
		soon(t, func(c *assert.CollectT) { assert.Regexp(c, want, s.state(t.Context(), ScheduleID(rule.ID))) })
	}
	becomes(`^0 3 1 1 \* in Europe/Paris`)
	s.Admin.Do(op.ScheduledRulesUpdate, op.ScheduledRuleUpdate{
		ByID: ref, EverySeconds: new(int32(86400)), Enabled: new(false),
	})
	becomes(`^paused every 24h`)
	s.Admin.Do(op.ScheduledRulesUpdate, op.ScheduledRuleUpdate{ByID: ref, Enabled: new(true)})
	becomes(`^every 24h`)
	s.Admin.Do(op.ScheduledRulesDelete, ref)
	becomes(`^gone$`)
}

func (s scheduler) testReconcile(t *testing.T) {
	yearly := op.ScheduledRuleSettings{Cron: "@yearly"}
	orphan, tampered := s.create(yearly), s.create(yearly)
	s.flush(t)
	schedules := s.Client.ScheduleClient()
	require.NoError(t, schedules.GetHandle(t.Context(), ScheduleID(tampered.ID)).Pause(t.Context(), client.SchedulePauseOptions{}))
	_, err := schedules.Create(t.Context(), client.ScheduleOptions{
		ID: "404", Note: "not ours", Action: &client.ScheduleWorkflowAction{Workflow: "Other", TaskQueue: "other"},
	})
	require.NoError(t, err)
	s.Admin.Do(op.ScheduledRulesDelete, op.ByID{ID: op.ID(orphan.ID)})
	missing := s.create(yearly)
	s.takeMessages()

	soon(t, func(c *assert.CollectT) {
		assert.NoError(c, s.reconcileSchedules(t.Context()))
		assert.Equal(c, "gone", s.state(t.Context(), ScheduleID(orphan.ID)))
		assert.Regexp(c, "^@yearly", s.state(t.Context(), ScheduleID(missing.ID)))
		assert.Regexp(c, "^@yearly", s.state(t.Context(), ScheduleID(tampered.ID)))
		assert.Equal(c, "not ours", s.state(t.Context(), "404"))
	})
}

func (s scheduler) testCalendars(t *testing.T) {
	for _, given := range [][2]string{
		{"30 1 * * *", "America/New_York"}, {"30 2 * * *", "America/New_York"}, {"0 0 13 * 0,5", "Australia/Lord_Howe"}, {"0 0 * * 0", "UTC"},
	} {
		rule := s.create(op.ScheduledRuleSettings{Cron: given[0], TimeZone: given[1]})
		s.flush(t)
		from := time.Now().AddDate(0, 0, 1)
		until := from.AddDate(1, 0, 0)
		var matching *workflowservice.ListScheduleMatchingTimesResponse
		soon(t, func(c *assert.CollectT) {
			var err error
			matching, err = s.Client.WorkflowService().ListScheduleMatchingTimes(t.Context(), &workflowservice.ListScheduleMatchingTimesRequest{
				Namespace: s.Namespace, ScheduleId: ScheduleID(rule.ID), StartTime: timestamppb.New(from), EndTime: timestamppb.New(until),
			})
			assert.NoError(c, err)
		})
		schedule, err := cron.Parse(given[0], given[1])
		require.NoError(t, err)
		due := 0
		for next := schedule.Next(from); next.Before(until); next = schedule.Next(next) {
			due++
			assert.True(t, slices.ContainsFunc(matching.StartTime, func(fired *timestamppb.Timestamp) bool { return fired.AsTime().Equal(next) }), "%s at %s", given, next)
		}
		assert.InDelta(t, due, len(matching.StartTime), 30, "%s fires at few other times", given)
	}
}
