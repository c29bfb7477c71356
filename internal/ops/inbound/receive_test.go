package inbound_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/engine"
	"cadence/internal/pipeline"
)

func TestASourceHasAURLAndKeepsItsSecret(t *testing.T) {
	b := newInbox(t, op.SchemeGitHub)
	assert.Equal(t, "http://cadence.example.com/inbound/OPS/hub", b.source.URL)
	assert.Equal(t, []op.InboundSource{b.source}, b.Admin.Do(op.InboundSourcesList, op.SpacePage{}).Items)
	assert.NotContains(t, string(b.Scalar[[]byte](`SELECT secret FROM inbound_sources`)), secret)

	b.Admin.Refused(op.InboundSourcesCreate, op.InboundSourceCreate{Key: "hub", Scheme: op.SchemeToken, Secret: "x"}, "already_exists")
	b.Admin.Refused(op.InboundSourcesCreate, op.InboundSourceCreate{Key: "b", Scheme: op.SchemeStandard, Secret: "not base64"}, op.CodeInvalid)
	b.Admin.Refused(op.InboundSourcesCreate, op.InboundSourceCreate{Key: "b", Scheme: op.SchemeToken, Secret: "pasted "}, op.CodeInvalid)

	b.Admin.Do(op.InboundSourcesUpdate, op.InboundSourceUpdate{ByID: byID(b.source.ID), Scheme: new(op.SchemeToken), Secret: "second"})
	assert.Equal(t, http.StatusUnauthorized, b.signed(`{}`).Code)
	assert.Equal(t, http.StatusAccepted, b.post(`{}`, "Authorization", "Bearer second").Code)

	elsewhere := b.NewSpace("WEB")
	elsewhere.Refused(op.InboundSourcesGet, byID(b.source.ID), op.CodeNotFound)
	elsewhere.Refused(op.InboundDeliveriesGet, byID(b.deliveries()[0].ID), op.CodeNotFound)

	b.Admin.Do(op.InboundSourcesDelete, op.ByID{ID: "hub"})
	assert.Equal(t, http.StatusNotFound, b.post(`{}`, "Authorization", "Bearer second").Code)
}

func TestGitHubSignsTheRawBody(t *testing.T) {
	b := newInbox(t, op.SchemeGitHub)
	body := `{"a": 1}`
	for name, given := range map[string]string{
		"none": "", "another secret": signature("other", body), "another body": signature(secret, `{"a":1}`), "cut short": signature(secret, body)[:20],
	} {
		assert.Equal(t, http.StatusUnauthorized, b.post(body, "X-Hub-Signature-256", given, "Authorization", "Bearer "+secret).Code, name)
	}
	assert.Empty(t, b.deliveries())

	// GitHub's published example gets past the signature, and is then refused for not being JSON.
	b.Admin.Do(op.InboundSourcesUpdate, op.InboundSourceUpdate{ByID: byID(b.source.ID), Secret: "It's a Secret to Everybody"})
	reply := b.post("Hello, World!", "X-Hub-Signature-256", "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17")
	assert.Equal(t, http.StatusBadRequest, reply.Code)
}

func TestStandardWebhooksSignTheIDAndTheTime(t *testing.T) {
	b := newInbox(t, op.SchemeStandard)
	webhook, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	send := func(signedID, sentID string, at time.Time, more ...string) int {
		signed, err := webhook.Sign(signedID, at, []byte(`{}`))
		require.NoError(t, err)
		return b.post(`{}`, append(more, "webhook-id", sentID, "webhook-timestamp", fmt.Sprint(at.Unix()), "webhook-signature", signed)...).Code
	}
	assert.Equal(t, http.StatusUnauthorized, send("one", "two", time.Now()))
	assert.Equal(t, http.StatusUnauthorized, send("one", "one", time.Now().Add(-time.Hour)))
	assert.Equal(t, http.StatusAccepted, send("one", "one", time.Now()))
	assert.Equal(t, http.StatusOK, send("one", "one", time.Now(), "Idempotency-Key", "unsigned"))
	assert.Len(t, b.deliveries(), 1)
}

func TestATokenSourceTakesOnlyItsSecret(t *testing.T) {
	b := newInbox(t, op.SchemeToken)
	for _, given := range []string{"", "Bearer ", "Bearer " + secret + "x", "Bearer " + b.Admin.Token, secret} {
		assert.Equal(t, http.StatusUnauthorized, b.post(`{}`, "Authorization", given).Code)
	}
	send := func(headers ...string) int {
		return b.post(`{}`, append(headers, "Authorization", "Bearer "+secret)...).Code
	}
	assert.Equal(t, []int{202, 202}, []int{send(), send()}, "with no id, the same body is another event")
	assert.Equal(t, []int{202, 200}, []int{send("Idempotency-Key", "k"), send("Idempotency-Key", "k")})
	assert.Len(t, b.deliveries(), 3)
}

func TestOneDeliveryIDTwentyTimesAcrossARestartIsOneMatch(t *testing.T) {
	b := newInbox(t, op.SchemeGitHub)
	task := b.NewTask("dev")
	b.rule(op.InboundComment, op.InboundRuleSettings{Task: task.Key, Body: "once"})
	burst := func() map[int]int {
		codes, counts := make([]int, 20), map[int]int{}
		var senders sync.WaitGroup
		for i := range codes {
			senders.Go(func() { codes[i] = b.signed(`{}`, "X-GitHub-Delivery", "same").Code })
		}
		senders.Wait()
		for _, code := range codes {
			counts[code]++
		}
		return counts
	}
	assert.Equal(t, map[int]int{202: 1, 200: 19}, burst())

	restarted, err := engine.New(t.Context(), b.Engine.Store, b.Engine.Config)
	require.NoError(t, err)
	b.handler = serve(pipeline.New(restarted))
	assert.Equal(t, map[int]int{200: 20}, burst())
	require.Len(t, b.deliveries(), 1)
	assert.Len(t, b.deliveries()[0].Matches, 1)
	assert.Equal(t, []string{"once"}, b.comments(task))

	b.source = b.Admin.Do(op.InboundSourcesCreate, op.InboundSourceCreate{Key: "other", Scheme: op.SchemeGitHub, Secret: secret})
	assert.Equal(t, http.StatusAccepted, b.signed(`{}`, "X-GitHub-Delivery", "same").Code, "ids are each source's own")
}

func TestAnEventReadsTheSameHoweverItIsSent(t *testing.T) {
	b := newInbox(t, op.SchemeGitHub)
	event := fixture(t, "issues")
	const form = "application/x-www-form-urlencoded"
	for name, sent := range map[string][2]string{
		"JSON":                  {event, "application/json"},
		"a form":                {"payload=" + url.QueryEscape(event), form},
		"JSON called a form":    {event, form},
		"with a BOM and CR LFs": {"\uFEFF" + strings.ReplaceAll(event, "\n", "\r\n"), ""},
	} {
		stored := b.deliver(sent[0], "Content-Type", sent[1]).Event
		assert.JSONEq(t, event, string(stored), name)
		assert.Contains(t, string(stored), "9007199254740993", name)
	}
	assert.JSONEq(t, `{}`, string(b.deliver("").Event))
	assert.Empty(t, b.deliveries()[0].Event, "lists leave the events out")
}

func TestBadDeliveriesAreRefusedClearly(t *testing.T) {
	b := newInbox(t, op.SchemeGitHub)
	for body, status := range map[string]int{
		`{"cut":`: 400, "a=1": 400, "payload=%7B": 400, "payload=%zz": 400, "\x00": 400,
		strings.Repeat("[", 65) + strings.Repeat("]", 65): 422,
	} {
		assert.Equal(t, status, b.signed(body).Code, body)
	}
	assert.Equal(t, 422, b.signed(`{}`, "X-GitHub-Delivery", strings.Repeat("x", 3000)).Code)
	assert.Equal(t, 422, b.signed(`{}`, "X-GitHub-Delivery", "\xff").Code)

	largest := `{"a":1}` + strings.Repeat(" ", op.MaxDeliveryBytes-7)
	tooLarge := b.post(largest + " ")
	assert.Equal(t, 413, tooLarge.Code)
	assert.Contains(t, tooLarge.Body.String(), "25 MiB")
	assert.Empty(t, b.deliveries())
	b.deliver(largest)

	for _, path := range []string{"OPS/none", "NONE/hub", "%00/%ff"} {
		b.source.URL = "/inbound/" + path
		assert.Equal(t, 404, b.signed(`{}`).Code, path)
	}
}

func TestNULAndBadUTF8AreMendedOrFailTheMatch(t *testing.T) {
	b := newInbox(t, op.SchemeGitHub)
	task := b.NewTask("dev")
	b.rule(op.InboundComment, op.InboundRuleSettings{Task: task.Key, Body: "{{ event.text }} {{ headers['x-note'] }}"})
	b.rule(op.InboundComment, op.InboundRuleSettings{Task: task.Key, Body: "{{ event.escaped | url_decode }}"})
	b.rule(op.InboundComment, op.InboundRuleSettings{Task: "p={{ event.escaped | url_decode }}", Body: "x"})
	delivery := b.deliver("{\"text\": \"a\\u0000b\xffc\\ud800\", \"\\u0000\": 1e999999, \"escaped\": \"a%00\"}", "X-Note", "n\xff")

	assert.Equal(t, []string{"a\uFFFDb\uFFFDc\uFFFD n\uFFFD"}, b.comments(task))
	assertFailed(t, delivery.Matches[1], "NUL")
	assertFailed(t, delivery.Matches[2], "NUL")
}

func TestHeadersThatCarrySecretsAreNeitherStoredNorSeen(t *testing.T) {
	b := newInbox(t, op.SchemeGitHub)
	task := b.NewTask("dev")
	b.rule(op.InboundComment, op.InboundRuleSettings{Task: task.Key, Body: "{{ headers }}"})
	headers := []string{"X-GitHub-Event", "ping", "X-GitHub-Delivery", "d1"}
	for _, name := range []string{"Authorization", "Proxy-Authorization", "Cookie", "X-Hub-Signature", "Webhook-Signature", "X-Gitlab-Token", "X-Api-Key"} {
		headers = append(headers, name, "private")
	}
	kept := map[string]string{"x-github-event": "ping", "x-github-delivery": "d1"}
	assert.Equal(t, kept, b.deliver(`{}`, headers...).Headers)

	var seen map[string]string
	require.NoError(t, json.Unmarshal([]byte(b.comments(task)[0]), &seen))
	assert.Equal(t, kept, seen)
}
