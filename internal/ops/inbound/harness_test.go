package inbound_test

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/require"

	"cadence/api"
	"cadence/api/op"
	"cadence/internal/pipeline"
	"cadence/internal/testkit"
)

// secret suits every scheme.
const secret = "whsec_bWFkZS11cC1mb3ItdGhlLXRlc3Rz"

// inbox is an install with the workflow dev, the pool fixer and a source whose key is hub.
type inbox struct {
	*testkit.Kit
	handler http.Handler
	source  op.InboundSource
	pool    op.Pool
}

func newInbox(t *testing.T, scheme op.Scheme) *inbox {
	t.Parallel()
	k := testkit.New(t)
	k.Workflow("dev", "todo", "doing", "done")
	return &inbox{
		Kit: k, handler: serve(k.Pipeline), pool: k.Pool("fixer"),
		source: k.Admin.Do(op.InboundSourcesCreate, op.InboundSourceCreate{Key: "hub", Scheme: scheme, Secret: secret}),
	}
}

func serve(p *pipeline.Pipeline) http.Handler {
	return api.New(api.Config{Pipeline: p, Mount: []func(gin.IRouter){api.Inbound(p)}})
}

// post sends a body with the headers, given as names and values in turn.
func (b *inbox) post(body string, headers ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodPost, b.source.URL, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	reply := httptest.NewRecorder()
	b.handler.ServeHTTP(reply, request)
	return reply
}

func signature(secret, body string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	return fmt.Sprintf("sha256=%x", mac.Sum(nil))
}

// signed posts as GitHub does, under a new delivery id unless the headers give one.
func (b *inbox) signed(body string, headers ...string) *httptest.ResponseRecorder {
	return b.post(body, append([]string{"X-Hub-Signature-256", signature(secret, body), "X-GitHub-Delivery", rand.Text()}, headers...)...)
}

// deliver sends a signed event that must be accepted.
func (b *inbox) deliver(body string, headers ...string) op.Delivery {
	b.T.Helper()
	reply := b.signed(body, headers...)
	require.Equal(b.T, http.StatusAccepted, reply.Code, reply.Body.String())
	var receipt op.Receipt
	require.NoError(b.T, json.Unmarshal(reply.Body.Bytes(), &receipt))
	return b.delivery(receipt.ID)
}

func (b *inbox) delivery(id int64) op.Delivery {
	return b.Admin.Do(op.InboundDeliveriesGet, byID(id))
}

func (b *inbox) deliveries() []op.Delivery {
	return b.Admin.Do(op.InboundDeliveriesList, op.DeliveryFilter{SourceID: "hub"}).Items
}

// match sends an event that must have one match.
func (b *inbox) match(body string, headers ...string) op.Match {
	b.T.Helper()
	matches := b.deliver(body, headers...).Matches
	require.Len(b.T, matches, 1)
	return matches[0]
}

func (b *inbox) rule(action op.InboundAction, settings op.InboundRuleSettings) op.InboundRule {
	b.T.Helper()
	return b.Admin.Do(op.InboundRulesCreate, op.InboundRuleCreate{SourceID: "hub", Action: action, InboundRuleSettings: settings})
}

func (b *inbox) comments(task op.Task) (bodies []string) {
	for _, comment := range b.Admin.Do(op.CommentsList, op.TaskPage{OfTask: testkit.OfTask(task)}).Items {
		bodies = append(bodies, comment.Body)
	}
	return bodies
}

func byID(id int64) op.ByID { return op.ByID{ID: op.ID(id)} }

func fixture(t *testing.T, event string) string {
	body, err := os.ReadFile("testdata/" + event + ".json")
	require.NoError(t, err)
	return string(body)
}

func assertFailed(t testing.TB, match op.Match, reason string) {
	t.Helper()
	require.Equal(t, op.MatchFailed, match.State)
	require.Contains(t, op.Value(match.Reason), reason)
}
