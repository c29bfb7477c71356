package webhooks_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/egress"
	"cadence/internal/notify"
	"cadence/internal/testkit"
)

const secretPath = "/services/T0/a-made-up-secret-path"

// office is an install with the workflow dev, and a receiver on loopback that it may reach.
type office struct {
	*testkit.Kit
	sender   *notify.Sender
	receiver *httptest.Server
	url      string
	// answer is what the receiver does next.
	answer chan http.HandlerFunc
	posts  chan post
}

type post struct {
	header http.Header
	body   []byte
}

func newOffice(t *testing.T) *office {
	t.Parallel()
	o := &office{Kit: testkit.New(t), answer: make(chan http.HandlerFunc, 1), posts: make(chan post, 100)}
	o.Workflow("dev", "todo", "review", "done")
	o.receiver = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		o.posts <- post{r.Header, body}
		select {
		case answer := <-o.answer:
			answer(w, r)
		default:
		}
	}))
	t.Cleanup(o.receiver.Close)
	o.url = o.receiver.URL + secretPath
	o.sender = &notify.Sender{Engine: o.Engine, Client: egress.Client(egress.Ranges{netip.MustParsePrefix("127.0.0.1/32")})}
	return o
}

func (o *office) webhook(name string, settings op.WebhookSettings, events ...op.EventType) op.Webhook {
	o.T.Helper()
	if settings.URLCredential == "" {
		settings.URL = o.url
	}
	if events == nil {
		events = op.EventType("").Values()
	}
	return o.Admin.Do(op.WebhooksCreate, op.WebhookCreate{Name: name, Events: events, WebhookSettings: settings})
}

func (o *office) update(name op.Ref, settings op.WebhookSettings) op.Webhook {
	o.T.Helper()
	return o.Admin.Do(op.WebhooksUpdate, op.WebhookUpdate{ID: name, WebhookSettings: settings})
}

// deliveries returns the webhook's, oldest first.
func (o *office) deliveries(name op.Ref) []op.WebhookDelivery {
	deliveries := o.Admin.Do(op.WebhookDeliveriesList, op.WebhookDeliveryFilter{WebhookID: name}).Items
	slices.Reverse(deliveries)
	return deliveries
}

func (o *office) events(name op.Ref) (events []op.Event) {
	for _, delivery := range o.deliveries(name) {
		var event op.Event
		require.NoError(o.T, json.Unmarshal(o.Admin.Do(op.WebhookDeliveriesGet, byID(delivery.ID)).Body, &event))
		events = append(events, event)
	}
	return events
}

func (o *office) types(name op.Ref) (types []op.EventType) {
	for _, event := range o.events(name) {
		types = append(types, event.Type)
	}
	return types
}

func (o *office) test(name op.Ref) op.WebhookDelivery {
	o.T.Helper()
	return o.Admin.Do(op.WebhooksTest, op.ByID{ID: name})
}

// attempt does what the delivery's Temporal workflow does, and moves the clock to the next attempt.
func (o *office) attempt(delivery op.WebhookDelivery) op.WebhookDelivery {
	o.T.Helper()
	progress, err := o.sender.Attempt(o.T.Context(), delivery.ID)
	require.NoError(o.T, err)
	o.Advance(progress.Wait)
	return o.Admin.Do(op.WebhookDeliveriesGet, byID(delivery.ID))
}

func (o *office) move(task op.Task, to op.Ref) {
	o.T.Helper()
	o.Admin.Do(op.TasksTransition, op.TaskTransition{TaskRef: testkit.TaskRef(task), ToStageID: to})
}

func (o *office) hold(task op.Task, reason string) {
	o.T.Helper()
	o.Admin.Do(op.TasksSetHold, op.HoldSet{TaskRef: testkit.TaskRef(task), Kind: op.HoldBlocking, Reason: reason})
}

// status answers as servers do that repeat the request in their error pages.
func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.Path, code) }
}

func byID(id int64) op.ByID { return op.ByID{ID: op.ID(id)} }
