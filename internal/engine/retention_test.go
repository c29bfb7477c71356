package engine_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/engine"
	"cadence/internal/pipeline"
	"cadence/internal/testkit"
)

func pruneAfter(k *testkit.Kit, days time.Duration, keep engine.Retention) {
	k.T.Helper()
	k.Advance(days * 24 * time.Hour)
	require.NoError(k.T, k.Engine.Prune(k.T.Context(), keep))
}

func TestOldLogsAndTranscriptsArePrunedAndSaySo(t *testing.T) {
	t.Parallel()
	k := testkit.New(t)
	k.Workflow("dev", "work")
	pool := k.Pool("crew", testkit.Sized(2))
	k.Assign("work", pool.ID)
	talk := func() *testkit.Worker {
		k.NewTask("dev")
		worker := k.Start(pool.ID)
		for seq := range int32(2) {
			worker.Do(op.LeaseLog, op.LogChunk{Seq: seq, Text: "line\n"})
			worker.Do(op.LeaseTranscript, op.TranscriptBatch{
				Seq: seq, Entries: []op.TranscriptEntry{{At: time.Now(), Kind: op.TranscriptMessage, Text: "said"}},
			})
		}
		return worker
	}
	active := op.LogQuery{ID: talk().Lease.ID}
	var ended op.LogQuery
	const moreThanABatch = 21
	for range moreThanABatch {
		ended.ID = talk().Succeed().ID
	}
	chunks := func() int {
		return k.Scalar[int](`SELECT (SELECT count(*) FROM lease_logs) + (SELECT count(*) FROM lease_transcripts)`)
	}

	pruneAfter(k, 89, engine.Retention{LogDays: 90})
	pruneAfter(k, 2, engine.Retention{DeliveryDays: 1})
	require.Equal(t, 4+4*moreThanABatch, chunks())
	pruneAfter(k, 0, engine.Retention{LogDays: 90})
	assert.Equal(t, 4+2*moreThanABatch, chunks())

	assert.Equal(t, "line\nline\n", k.Admin.Do(op.LeasesLogs, active).Text)
	for _, ended.Cursor = range []string{"", "5"} {
		log := k.Admin.Do(op.LeasesLogs, ended)
		assert.Regexp(t, `^\[this log was pruned on [\d-]+, past its retention of 90 days]\n$`, log.Text)
		assert.True(t, log.Complete)
		entries := k.Admin.Do(op.LeasesTranscript, ended).Entries
		require.Len(t, entries, 1)
		assert.Contains(t, entries[0].Text, "this transcript was pruned")
	}
}

func TestAPrunedInboundDeliveryIsStillADuplicate(t *testing.T) {
	t.Parallel()
	k := testkit.New(t)
	k.Workflow("dev", "work")
	pool, task := k.Pool("crew"), k.NewTask("dev")
	k.Admin.Do(op.InboundSourcesCreate, op.InboundSourceCreate{Key: "hub", Scheme: op.SchemeToken, Secret: "made-up"})
	k.Admin.Do(op.InboundRulesCreate, op.InboundRuleCreate{
		SourceID: "hub", Action: op.InboundDispatch, Task: task.Key, PoolID: "crew",
	})
	deliver := func(id string) op.Receipt {
		receipt, err := k.Pipeline.Deliver(t.Context(), pipeline.Delivery{
			SpaceKey: k.Space, SourceKey: "hub", Body: []byte(`{"n":1}`),
			Token: "made-up", Header: http.Header{"Idempotency-Key": {id}},
		})
		require.NoError(t, err)
		return receipt
	}
	event := func(receipt op.Receipt) string {
		return string(k.Admin.Do(op.InboundDeliveriesGet, op.ByID{ID: op.ID(receipt.ID)}).Event)
	}
	spent := deliver("spent")
	k.Start(pool.ID).Succeed()
	leased, queued := deliver("leased"), deliver("queued")

	pruneAfter(k, 29, engine.Retention{DeliveryDays: 30})
	require.NotEmpty(t, event(spent))
	pruneAfter(k, 2, engine.Retention{DeliveryDays: 30})
	assert.Equal(t, []string{"", `{"n":1}`, `{"n":1}`}, []string{event(spent), event(leased), event(queued)})
	assert.Equal(t, op.Receipt{ID: spent.ID, Duplicate: true}, deliver("spent"))
	_, err := k.Admin.Try(op.InboundDeliveriesReplay, op.DeliveryReplay{ID: op.ID(spent.ID)})
	assert.Error(t, err, "there is no event left to act on")
	k.Admin.Refused(op.InboundDeliveriesReplay, op.DeliveryReplay{ID: op.ID(spent.ID)}, "pruned")
}

func TestOnlyFinishedWebhookDeliveriesArePruned(t *testing.T) {
	t.Parallel()
	k := testkit.New(t)
	k.Admin.Do(op.WebhooksCreate, op.WebhookCreate{
		Name: "hook", Events: []op.EventType{op.EventHoldPlaced}, URLCredential: "url",
	})
	k.Exec(`INSERT INTO webhook_deliveries (webhook_id, event, body, state, created_at, last_attempt_at, next_attempt_at)
		SELECT w.id, 'hold.placed', '{}', state, now(), now(), CASE state WHEN 'pending' THEN now() END
		FROM webhooks w, unnest('{pending,delivered,failed}'::text[]) state, generate_series(1, 300)`)
	states := func() []string {
		return k.Scalar[[]string](`SELECT array_agg(DISTINCT state) FROM webhook_deliveries`)
	}
	pruneAfter(k, 29, engine.Retention{DeliveryDays: 30})
	pruneAfter(k, 2, engine.Retention{LogDays: 1})
	assert.Len(t, states(), 3)
	pruneAfter(k, 0, engine.Retention{DeliveryDays: 30})
	assert.Equal(t, []string{"pending"}, states())
}
