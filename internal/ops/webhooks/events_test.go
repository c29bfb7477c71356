package webhooks_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/engine"
	"cadence/internal/testkit"
)

func TestEventsFollowTheTimelineAndCarryTheTaskAsItStood(t *testing.T) {
	o := newOffice(t)
	o.Check("sign-off", func(in *op.CheckDefine) { in.PeopleOnly = true })
	o.Check("tests")
	o.CreateCheck("review", "sign-off")
	o.CreateCheck("review", "tests")
	pool := o.Pool("crew")
	o.Assign("todo", pool.ID)
	o.webhook("all", op.WebhookSettings{})

	task := o.NewTask("dev", func(in *op.TaskCreate) { in.Properties = map[string]string{"team": "billing"} })
	lease := o.Start(pool.ID).Fail("it broke")
	o.move(task, "review")
	o.Admin.Do(op.TasksClearHold, testkit.TaskRef(task))
	for _, code := range []string{"tests", "sign-off"} {
		o.Admin.Do(op.CheckResultsSet, op.CheckResultSet{OfTask: testkit.OfTask(task), Code: code, State: op.CheckPassed})
	}

	require.Equal(t, []op.EventType{
		op.EventLeaseEnded, op.EventHoldPlaced, op.EventTaskMoved, op.EventApprovalRequested, op.EventHoldCleared, op.EventApprovalDecided,
	}, o.types("all"))
	events := o.events("all")
	ended, held, decided := events[0].Data, events[1].Data, events[5].Data
	assert.Equal(t, []any{lease.ID, op.LeaseFailed, "crew"}, []any{ended.Lease.ID, ended.Lease.State, ended.Lease.PoolName})
	assert.Equal(t, []string{"OPS", "system", "A task", "todo"}, []string{held.SpaceKey, held.By, held.Task.Title, held.Task.Stage.Key})
	assert.Equal(t, op.CauseLeaseFailed, held.Task.Hold.Cause)
	assert.Equal(t, map[string]string{"team": "billing"}, held.Task.Properties)
	assert.Equal(t, "http://cadence.example.com/spaces/OPS/tasks/OPS-1", held.Task.URL)
	assert.Equal(t, []any{"sign-off", op.CheckPassed}, []any{decided.Entry.Code, decided.Entry.State})
	assert.Equal(t, 6, o.Scalar[int](`SELECT count(*) FROM outbox WHERE kind = 'webhook_delivery'`))
}

func TestAWebhookHearsOnlyWhatItAskedFor(t *testing.T) {
	o := newOffice(t)
	o.webhook("shipped", op.WebhookSettings{StageIDs: &[]op.Ref{"done"}}, op.EventTaskMoved)
	o.webhook("holds", op.WebhookSettings{}, op.EventHoldPlaced)
	o.webhook("off", op.WebhookSettings{Enabled: new(false)})
	abroad := o.NewSpace("WEB")
	abroad.Do(op.WebhooksCreate, op.WebhookCreate{Name: "all", Events: op.EventType("").Values(), URL: o.url})

	task := o.NewTask("dev")
	o.move(task, "review")
	o.move(task, "done")
	o.hold(task, "wait")
	require.Len(t, o.events("shipped"), 1)
	assert.Equal(t, "done", o.events("shipped")[0].Data.Entry.To)
	assert.Equal(t, []op.EventType{op.EventHoldPlaced}, o.types("holds"))
	assert.Equal(t, 2, o.Scalar[int](`SELECT count(*) FROM webhook_deliveries`))

	assert.Empty(t, o.update("shipped", op.WebhookSettings{StageIDs: &[]op.Ref{}}).StageIDs)
	o.move(task, "todo")
	assert.Len(t, o.events("shipped"), 2)
}

func TestAQuestionIsSentOnceAndCountsAsAHold(t *testing.T) {
	o := newOffice(t)
	o.webhook("both", op.WebhookSettings{}, op.EventHoldPlaced, op.EventQuestionAsked)
	o.webhook("holds", op.WebhookSettings{}, op.EventHoldPlaced)
	pool := o.Pool("crew")
	o.Assign("todo", pool.ID)
	o.NewTask("dev")
	o.Start(pool.ID).Do(op.LeaseAsk, op.Ask{Question: "Which port?"})

	require.Equal(t, []op.EventType{op.EventQuestionAsked}, o.types("both"))
	assert.Contains(t, o.events("both")[0].Data.Entry.Reason, "Which port?")
	assert.Equal(t, []op.EventType{op.EventHoldPlaced}, o.types("holds"))
}

func TestALeaseWithNoTaskEndsToo(t *testing.T) {
	o := newOffice(t)
	o.webhook("all", op.WebhookSettings{})
	pool := o.Pool("night")
	rule := o.Admin.Do(op.ScheduledRulesCreate, op.ScheduledRuleCreate{
		PoolID: "night", SubjectKind: op.SubjectSpace, Cron: "0 * * * *",
	})
	o.Advance(time.Until(rule.NextRuns[0]))
	require.NoError(t, o.Engine.Tick(t.Context(), rule.ID, rule.NextRuns[0]))
	o.Start(pool.ID).Fail("no disk")

	require.Equal(t, []op.EventType{op.EventLeaseEnded}, o.types("all"))
	data := o.events("all")[0].Data
	assert.Nil(t, data.Task)
	assert.Equal(t, "no disk", op.Value(data.Lease.Reason))
}

func TestWhatIsUndoneIsNeverAnnounced(t *testing.T) {
	o := newOffice(t)
	o.webhook("all", op.WebhookSettings{})
	task, ctx, undo := o.NewTask("dev"), t.Context(), errors.New("undo")
	holdThenFail := func(tx *engine.Tx) error {
		row, err := tx.Task(ctx, op.ID(task.ID))
		require.NoError(t, err)
		require.NoError(t, tx.SetHold(ctx, row, op.HoldBlocking, "never", false))
		return undo
	}
	spaceID := o.Admin.Do(op.SpacesGet, op.InSpace{}).ID
	require.ErrorIs(t, o.Engine.AsSystem(ctx, spaceID, holdThenFail), undo)
	require.NoError(t, o.Engine.AsSystem(ctx, spaceID, func(tx *engine.Tx) error {
		_, err := tx.Attempt(ctx, func() error { return holdThenFail(tx) })
		return err
	}))
	assert.Empty(t, o.deliveries("all"))
}
