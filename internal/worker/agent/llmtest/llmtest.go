// Package llmtest stands in for the vendors' APIs, so that tests can run the real agent CLIs. One
// mock speaks all four APIs, and a script says what the model does:
//
//	mock := llmtest.New(t, llmtest.Steps(
//		llmtest.Shell("echo hello > greeting.txt"),
//		llmtest.SetCheck("tests", op.CheckPassed, "All pass."),
//		llmtest.Say("Done."),
//	))
//
// Register mock.URL as the provider's base URL.
package llmtest

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"cadence/api/op"
)

// UsagePerCall is what the mock says that each reply has used. Only some of the APIs can tell of
// writing to a cache, so none does.
var UsagePerCall = op.TokenCounts{InputTokens: 1000, OutputTokens: 100, CacheReadTokens: 300}

// Request is one call of the model.
type Request struct {
	Key, Model string
	// Effort is in lower case, and empty if none was asked for.
	Effort string
	// Turn counts the tool calls that the conversation has had answered.
	Turn int
	// Text is every string in the request, one after another: prompts, tools and their results.
	Text string
}

// Has reports whether the model was sent the text. Asserting this keeps a whole prompt out of a failure.
func (r Request) Has(text string) bool { return strings.Contains(r.Text, text) }

// Script answers a call. It is called concurrently, and may block.
type Script func(Request) Reply

// Steps gives each conversation the replies in turn, and then ends it.
func Steps(replies ...Reply) Script {
	return func(request Request) Reply {
		if request.Turn < len(replies) {
			return replies[request.Turn]
		}
		return Say("Done.")
	}
}

// Mock is a vendor.
type Mock struct {
	URL string

	script   Script
	mu       sync.Mutex
	requests []Request
}

// New starts a mock on loopback, until the test ends.
func New(t testing.TB, script Script) *Mock {
	t.Helper()
	return NewAt(t, "127.0.0.1", script)
}

// NewAt starts a mock on another of this machine's addresses, such as one that containers reach.
func NewAt(t testing.TB, host string, script Script) *Mock {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", net.JoinHostPort(host, "0"))
	require.NoError(t, err)
	m := &Mock{script: script}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(m.serve)}}
	server.Start()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	m.URL = server.URL
	return m
}

// Requests returns the calls so far.
func (m *Mock) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// api is one vendor's way of being called.
type api interface {
	// read fills in the key, the model and the effort.
	read(r *http.Request, body []byte) Request
	// events are the stream that makes a reply.
	events(id string, reply Reply, body []byte) []object
	refuse(verdict op.VendorVerdict) (status int, body object)
}

type object = map[string]any

func apiAt(path string) api {
	switch {
	case strings.HasSuffix(path, "/v1/messages"):
		return messages{}
	case strings.HasSuffix(path, "/responses"):
		return responses{}
	case strings.HasSuffix(path, "/chat/completions"):
		return chat{}
	case strings.HasSuffix(path, ":streamGenerateContent"):
		return generate{}
	default:
		return nil
	}
}

func (m *Mock) serve(w http.ResponseWriter, r *http.Request) {
	api := apiAt(r.URL.Path)
	body, err := io.ReadAll(r.Body)
	if api == nil || err != nil {
		http.NotFound(w, r)
		return
	}
	request := api.read(r, body)
	var text strings.Builder
	request.Turn = survey(decode[any](body), &text)
	request.Text, request.Effort = text.String(), strings.ToLower(request.Effort)
	m.mu.Lock()
	m.requests = append(m.requests, request)
	id := fmt.Sprint(len(m.requests))
	m.mu.Unlock()

	reply := m.script(request)
	switch {
	case reply.hang:
		<-r.Context().Done()
	case reply.verdict != "":
		if reply.retryAfter > 0 {
			w.Header().Set("Retry-After", fmt.Sprint(reply.retryAfter))
		}
		status, body := api.refuse(reply.verdict)
		writeJSON(w, status, body)
	case reply.status != 0:
		writeJSON(w, reply.status, object{"type": "error", "error": object{"type": "invalid_request_error", "code": reply.status, "message": reply.text}})
	default:
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range api.events(id, reply, body) {
			if name, named := event["type"]; named {
				fmt.Fprintf(w, "event: %s\n", name)
			}
			fmt.Fprintf(w, "data: %s\n\n", encode(event))
		}
	}
}

// survey gathers a request's strings, and counts its tool results in any of the APIs' forms.
func survey(value any, text *strings.Builder) (results int) {
	switch value := value.(type) {
	case string:
		text.WriteString(value + "\n")
	case []any:
		for _, item := range value {
			results += survey(item, text)
		}
	case object:
		kind, _ := value["type"].(string)
		if kind == "tool_result" || strings.HasSuffix(kind, "_call_output") || value["role"] == "tool" || value["functionResponse"] != nil {
			results++
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			results += survey(value[key], text)
		}
	}
	return results
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, encode(body))
}

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func decode[T any](body []byte) (value T) {
	_ = json.Unmarshal(body, &value) // A test then finds a field missing.
	return value
}
