package rig

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Request makes one HTTP request of the server, with the token if one is given.
func (s *Server) Request(t testing.TB, method, path, token, body string) (status int, reply string) {
	t.Helper()
	request, err := http.NewRequest(method, s.URL+path, strings.NewReader(body)) //nolint:noctx // Also used in clean-ups, when the test's context is done.
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(text)
}

func (s *Server) askTemporalUI(t testing.TB, path string) string {
	t.Helper()
	status, reply := s.Request(t, http.MethodGet, "/temporal/api/v1"+path, s.Token(), "")
	require.Equal(t, http.StatusOK, status, reply)
	return reply
}

// Namespace returns the install's Temporal namespace.
func (s *Server) Namespace(t testing.TB) string {
	t.Helper()
	var settings struct{ DefaultNamespace string }
	require.NoError(t, json.Unmarshal([]byte(s.askTemporalUI(t, "/settings")), &settings))
	return settings.DefaultNamespace
}

// InstallID returns the id that the install's containers carry.
func (s *Server) InstallID(t testing.TB) string {
	t.Helper()
	return strings.TrimPrefix(s.Namespace(t), "cadence-")
}

// Temporal reads a path under the install's namespace, as the Temporal UI does.
func (s *Server) Temporal(t testing.TB, path string) string {
	t.Helper()
	return s.askTemporalUI(t, "/namespaces/"+s.Namespace(t)+path)
}

// Workflows returns the ids of the Temporal workflows that match a visibility query.
func (s *Server) Workflows(t testing.TB, query string) []string {
	t.Helper()
	var list struct {
		Executions []struct{ Execution struct{ WorkflowID string } }
	}
	require.NoError(t, json.Unmarshal([]byte(s.Temporal(t, "/workflows?query="+url.QueryEscape(query))), &list))
	ids := make([]string, len(list.Executions))
	for i, found := range list.Executions {
		ids[i] = found.Execution.WorkflowID
	}
	return ids
}
