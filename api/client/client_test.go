package client_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/client"
	"cadence/api/op"
)

func getTask(t *testing.T, handler http.HandlerFunc) (op.Task, error) {
	server := httptest.NewServer(handler)
	defer server.Close()
	return client.New(server.URL+"/under/", "secret").Call(t.Context(), op.TasksGet, op.TaskRef{ID: "OPS-1"})
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestCallPostsTheFlatForm(t *testing.T) {
	task, err := getTask(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.Equal(t, "POST /under/rpc/tasks_get", r.Method+" "+r.URL.Path)
		assert.Equal(t, "Bearer secret", r.Header.Get("Authorization"))
		assert.JSONEq(t, `{"id":"OPS-1"}`, string(body))
		answer(200, `{"id":9007199254740993}`)(w, r)
	})
	require.NoError(t, err)
	assert.Equal(t, int64(9007199254740993), task.ID)
}

func TestFailures(t *testing.T) {
	_, err := getTask(t, answer(409, `{"error":{"code":"wip_limit","message":"full","fields":["id"]}}`))
	assert.Equal(t, &op.Error{Status: 409, Code: "wip_limit", Message: "full", Fields: []string{"id"}}, err)

	_, err = getTask(t, answer(502, "<html>"))
	require.True(t, op.HasCode(err, client.CodeUnexpectedReply))
	assert.Equal(t, 502, op.AsError(err).Status)

	_, err = getTask(t, answer(200, "<html>"))
	require.ErrorContains(t, err, "is it a Cadence server?")
}

func TestARedirectIsNotFollowed(t *testing.T) {
	_, err := getTask(t, func(w http.ResponseWriter, r *http.Request) {
		assert.NotEqual(t, "/elsewhere", r.URL.Path)
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	})
	require.ErrorContains(t, err, "redirects to /elsewhere")
}
