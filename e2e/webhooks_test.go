package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/e2e/rig"
	"cadence/internal/testkit"
)

func TestAWebhookDeliveryOutlivesFailuresAndACrash(t *testing.T) {
	idle.enter(t)
	type post struct {
		header http.Header
		body   []byte
	}
	posts := make(chan post, 100)
	var mended atomic.Bool
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posts <- post{r.Header, body}
		if !mended.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer receiver.Close()
	server := rig.Own(t, "CADENCE_OUTBOUND_ALLOW=127.0.0.1/32")
	require.NoError(t, server.Start())
	s := server.NewSpace(t)
	s.Workflow("dev", "work", "done")
	var webhook op.Webhook
	const secretPath = "/a-made-up-secret-path"
	require.NoError(t, json.Unmarshal([]byte(s.CLI(
		"webhooks", "create", "--name", "shipped", "--url", receiver.URL+secretPath, "--events", "task.moved", "--stage-ids", "done", "--json",
	)), &webhook))
	await := func(what string, done func(op.WebhookDelivery) bool) op.WebhookDelivery {
		return rig.Await(t, what, func() op.WebhookDelivery {
			return s.Admin.Do(op.WebhookDeliveriesList, op.WebhookDeliveryFilter{WebhookID: "shipped"}).Items[0]
		}, done)
	}

	task := s.NewTask("dev")
	s.Admin.Do(op.TasksTransition, op.TaskTransition{TaskRef: testkit.TaskRef(task), ToStageID: "done"})
	failing := await("two failures", func(d op.WebhookDelivery) bool { return d.Attempts >= 2 })
	assert.EqualValues(t, http.StatusServiceUnavailable, *failing.LastStatus)
	assert.NotNil(t, failing.NextAttemptAt)
	server.Kill()
	mended.Store(true)
	require.NoError(t, server.Start())
	delivered := await("the delivery", func(d op.WebhookDelivery) bool { return d.State == op.WebhookDelivered })

	s.CLI("webhook-deliveries", "retry", fmt.Sprint(delivered.ID))
	await("a person's retry", func(d op.WebhookDelivery) bool { return d.Attempts > delivered.Attempts })

	verifier, err := standardwebhooks.NewWebhook(*webhook.Secret)
	require.NoError(t, err)
	assert.GreaterOrEqual(t, len(posts), 4)
	for len(posts) > 0 {
		sent := <-posts
		require.NoError(t, verifier.Verify(sent.body, sent.header))
		assert.Equal(t, delivered.MessageID, sent.header.Get("webhook-id"))
		var event op.Event
		require.NoError(t, json.Unmarshal(sent.body, &event))
		assert.Equal(t, []any{op.EventTaskMoved, task.Key, "done"}, []any{event.Type, event.Data.Task.Key, event.Data.Task.Stage.Key})
	}
	assert.NotContains(t, server.Log(), secretPath)
	awaitListed(t, server, fmt.Sprint("webhook-delivery-", delivered.ID), "WorkflowType = 'WebhookDelivery'")
	awaitListed(t, server, "housekeeping", "ExecutionStatus = 'Running'")
}
