package api_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api"
	"cadence/api/op"
	"cadence/internal/testkit"
)

const tasksPath = "/api/v1/spaces/OPS/tasks"

// server is the API over a real pipeline, with the workflow build in the space OPS.
type server struct {
	*testkit.Kit
	url string
}

func newServer(t *testing.T, config api.Config) server {
	t.Parallel()
	kit := testkit.New(t)
	config.Pipeline = kit.Pipeline
	listener := httptest.NewServer(api.New(config))
	t.Cleanup(listener.Close)
	s := server{kit, listener.URL}
	s.rpc("workflows_create", `{"space_key":"OPS","key":"build","name":"Build","stages":[{"key":"todo","name":"To do"}]}`)
	return s
}

type reply struct {
	status int
	header http.Header
	body   string
}

// send makes a request as the admin, unless adjust says otherwise.
func (s server) send(method, path, body string, adjust ...func(*http.Request)) reply {
	s.T.Helper()
	request, err := http.NewRequestWithContext(s.T.Context(), method, s.url+path, strings.NewReader(body))
	require.NoError(s.T, err)
	request.Header.Set("Authorization", "Bearer "+s.Admin.Token)
	request.Header.Set("Content-Type", "application/json")
	for _, change := range adjust {
		change(request)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.T, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	require.NoError(s.T, err)
	return reply{response.StatusCode, response.Header, string(data)}
}

// rpc makes a call that must succeed.
func (s server) rpc(name, body string) string {
	s.T.Helper()
	r := s.send("POST", "/rpc/"+name, body)
	require.Equal(s.T, http.StatusOK, r.status, r.body)
	return r.body
}

func header(name, value string) func(*http.Request) {
	return func(r *http.Request) { r.Header.Set(name, value) }
}

func parse[T any](t testing.TB, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

func assertRefused(t *testing.T, r reply, status int, code string, fields ...string) {
	t.Helper()
	require.Equal(t, status, r.status, r.body)
	refusal := parse[op.ErrorBody](t, r.body).Error
	assert.Equal(t, code, refusal.Code)
	assert.Equal(t, fields, refusal.Fields)
	assert.Equal(t, "nosniff", r.header.Get("X-Content-Type-Options"))
}
