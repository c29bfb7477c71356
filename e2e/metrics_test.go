package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/e2e/rig"
)

func TestMetricsTakeAnInstanceAdminOrTheMetricsToken(t *testing.T) {
	busy.enter(t)
	const scraper = "a-made-up-metrics-token"
	server := rig.Own(t, "CADENCE_METRICS_TOKEN="+scraper)
	require.NoError(t, server.Start())
	s := server.NewSpace(t)
	staffed(s, s.Runner("runner"))
	s.NewTask("dev")

	for token, want := range map[string]int{
		"": http.StatusUnauthorized, "wrong": http.StatusUnauthorized, s.User(op.RoleAdmin).Token: http.StatusForbidden, server.Token(): http.StatusOK,
	} {
		status, _ := server.Request(t, http.MethodGet, "/metrics", token, "")
		assert.Equal(t, want, status)
	}
	status, _ := server.Request(t, http.MethodGet, "/api/v1/spaces", scraper, "")
	assert.Equal(t, http.StatusUnauthorized, status)

	_, text := server.Request(t, http.MethodGet, "/metrics", scraper, "")
	for _, line := range []string{
		`cadence_calls_total{code="200",operation="tasks_create"} 1`, `cadence_calls_total{code="401",operation="spaces_list"} 1`,
		`cadence_call_duration_seconds_count{operation="tasks_create"} 1`, `cadence_queue_depth 1`,
	} {
		assert.Contains(t, text, line+"\n")
	}
}

func TestWithoutAMetricsTokenNoTokenIsNotEnough(t *testing.T) {
	space(t)
	status, _ := shared.Request(t, http.MethodGet, "/metrics", "", "")
	assert.Equal(t, http.StatusUnauthorized, status)
}
