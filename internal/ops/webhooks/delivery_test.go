package webhooks_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
)

func verify(t *testing.T, secret string, p post) error {
	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	return verifier.Verify(p.body, p.header)
}

func TestADeliveryIsRetriedForADayUnderOneIDAndCanBeRetriedAgain(t *testing.T) {
	o := newOffice(t)
	webhook := o.webhook("hook", op.WebhookSettings{})
	delivery := o.test("hook")
	for delivery.State == op.WebhookPending {
		o.answer <- status(http.StatusInternalServerError)
		delivery = o.attempt(delivery)
		sent := <-o.posts
		require.NoError(t, verify(t, *webhook.Secret, sent))
		require.Equal(t, delivery.MessageID, sent.header.Get("webhook-id"))
	}
	assert.Equal(t, []any{op.WebhookFailed, int32(12), int32(500)}, []any{delivery.State, delivery.Attempts, *delivery.LastStatus})
	assert.Equal(t, "the receiver answered 500 Internal Server Error", *delivery.LastError)
	assert.InDelta(t, 24, delivery.LastAttemptAt.Sub(delivery.CreatedAt).Hours(), 1.5)
	assert.Len(t, o.Admin.Do(op.WebhookDeliveriesList, op.WebhookDeliveryFilter{WebhookID: "hook", State: op.WebhookFailed}).Items, 1)
	assert.Empty(t, o.Admin.Do(op.WebhookDeliveriesList, op.WebhookDeliveryFilter{WebhookID: "hook", State: op.WebhookPending}).Items)

	o.Admin.Do(op.WebhookDeliveriesRetry, byID(delivery.ID))
	o.answer <- status(http.StatusBadGateway)
	require.Equal(t, op.WebhookPending, o.attempt(delivery).State)
	delivery = o.attempt(delivery)
	assert.Equal(t, []any{op.WebhookDelivered, int32(14)}, []any{delivery.State, delivery.Attempts})
	assert.Nil(t, delivery.LastError)
	assert.Equal(t, delivery, o.attempt(delivery), "a repeated step sends nothing")
}

func TestReceiversCanSlowOrStopADelivery(t *testing.T) {
	o := newOffice(t)
	o.webhook("hook", op.WebhookSettings{})
	delivery := o.test("hook")
	o.answer <- func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	}
	for range 2 {
		progress, err := o.sender.Attempt(t.Context(), delivery.ID)
		require.NoError(t, err)
		assert.Greater(t, progress.Wait, 5*time.Minute)
	}
	assert.Len(t, o.posts, 1, "a step that comes early sends nothing")

	o.Advance(time.Hour)
	o.answer <- status(http.StatusGone)
	assert.Equal(t, op.WebhookFailed, o.attempt(delivery).State)
}

func TestARetryDuringTheLastAttemptStands(t *testing.T) {
	o := newOffice(t)
	o.webhook("hook", op.WebhookSettings{})
	delivery := o.test("hook")
	o.answer <- func(w http.ResponseWriter, _ *http.Request) {
		_, err := o.Admin.Try(op.WebhookDeliveriesRetry, byID(delivery.ID))
		assert.NoError(t, err)
		w.WriteHeader(http.StatusGone)
	}
	assert.Equal(t, op.WebhookPending, o.attempt(delivery).State)
}

func TestAFailureIsExplainedWithoutTheURL(t *testing.T) {
	o := newOffice(t)
	o.webhook("hook", op.WebhookSettings{})
	failure := func() string { return op.Value(o.attempt(o.test("hook")).LastError) }

	o.answer <- func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.Path+"/", http.StatusFound) }
	assert.Equal(t, "the receiver answered 302 Found, and redirects are not followed", failure())
	o.answer <- func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	assert.Equal(t, "the connection failed before the receiver answered", failure())
	o.update("hook", op.WebhookSettings{URL: strings.Replace(o.url, "http:", "https:", 1)})
	assert.Equal(t, "the receiver does not speak TLS", failure())
	o.update("hook", op.WebhookSettings{URLCredential: "chat"})
	assert.Equal(t, "credential chat was not found", failure())
	o.Credential("chat", secretPath)
	assert.Equal(t, "the URL's credential does not hold an http or https URL", failure())
}

func TestCredentialsCanHoldTheURLAndTheSecret(t *testing.T) {
	o := newOffice(t)
	const secret = "whsec_bWFkZS11cC1mb3ItdGhlLXRlc3Rz"
	o.Credential("url", o.url+"\n")
	o.Credential("signing", secret)
	webhook := o.webhook("hook", op.WebhookSettings{URLCredential: "url", SecretCredential: "signing"})
	assert.Nil(t, webhook.Secret)
	assert.Nil(t, webhook.URL)
	require.Equal(t, op.WebhookDelivered, o.attempt(o.test("hook")).State)
	require.NoError(t, verify(t, secret, <-o.posts))

	rotated := o.Admin.Do(op.WebhooksUpdate, op.WebhookUpdate{ByID: byID(webhook.ID), RotateSecret: true})
	o.attempt(o.test("hook"))
	sent := <-o.posts
	require.NoError(t, verify(t, *rotated.Secret, sent))
	assert.Error(t, verify(t, secret, sent))
}

func TestDisablingOrDeletingAWebhookEndsItsDeliveries(t *testing.T) {
	o := newOffice(t)
	o.webhook("hook", op.WebhookSettings{})
	first, second := o.test("hook"), o.test("hook")
	o.update("hook", op.WebhookSettings{Enabled: new(false)})
	assert.Equal(t, op.WebhookFailed, o.attempt(first).State)
	o.Admin.Refused(op.WebhookDeliveriesRetry, byID(first.ID), "webhook_disabled")
	o.Admin.Refused(op.WebhooksTest, op.ByID{ID: "hook"}, "webhook_disabled")

	o.Admin.Do(op.WebhooksDelete, op.ByID{ID: "hook"})
	progress, err := o.sender.Attempt(t.Context(), second.ID)
	require.NoError(t, err)
	assert.True(t, progress.Done)
	assert.Empty(t, o.posts)
}

func TestADeliveryThatTemporalForgotIsTakenUpAgain(t *testing.T) {
	o := newOffice(t)
	o.webhook("hook", op.WebhookSettings{})
	o.attempt(o.test("hook"))
	forgotten := o.test("hook")
	o.Exec(`DELETE FROM outbox`)
	o.Advance(time.Hour)
	require.NoError(t, o.Engine.RemindOfDeliveries(t.Context()))
	assert.Equal(t, []int64{forgotten.ID}, o.Scalar[[]int64](`SELECT array_agg(subject_id) FROM outbox`))
}

func TestUsersTextIsNeitherAMentionNorALinkInSlack(t *testing.T) {
	o := newOffice(t)
	o.webhook("chat", op.WebhookSettings{Format: op.FormatSlack})
	task := o.NewTask("dev", func(in *op.TaskCreate) { in.Title = "<!channel> & <https://example.com|here>" })
	o.hold(task, "@all <@U1>\n#ops [a](b) www.example.com. Done")
	o.attempt(o.deliveries("chat")[0])

	var message struct{ Text string }
	require.NoError(t, json.Unmarshal((<-o.posts).body, &message))
	assert.Equal(t, "<http://cadence.example.com/spaces/OPS/tasks/OPS-1|OPS-1> &lt;!channel&gt; &amp; &lt;https:·//example.·com|here&gt;\n"+
		"On hold: @·all &lt;@·U1&gt; #·ops [a]·(b) www.·example.·com.· Done", strings.ReplaceAll(message.Text, "\u200b", "·"))
}
