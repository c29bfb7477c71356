package metrics_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api"
	"cadence/api/op"
	"cadence/internal/engine"
	"cadence/internal/metrics"
	"cadence/internal/testkit"
)

func scrape(t *testing.T, m *metrics.Metrics) string {
	reply := httptest.NewRecorder()
	m.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
	require.Equal(t, http.StatusOK, reply.Code, reply.Body.String())
	return reply.Body.String()
}

func TestAScrapeShowsWhereTheWorkStands(t *testing.T) {
	k := testkit.New(t, func(config *engine.Config) { config.MaxMillicpus = new(int64(8000)) })
	k.Workflow("dev", "work")
	pool := k.Pool("crew")
	k.Assign("work", pool.ID)
	for range 4 {
		k.NewTask("dev")
	}
	k.Start(pool.ID).Fail("it broke")
	k.Start(pool.ID)
	k.Advance(100 * time.Second)

	m := metrics.New(k.Engine)
	text := scrape(t, m)
	for _, line := range []string{
		`cadence_leases{state="running"} 1`, `cadence_leases{state="paused"} 0`, `cadence_leases_recently_ended{state="failed"} 1`,
		`cadence_queue_depth 2`, `cadence_held_tasks{cause="lease_failed"} 1`, `cadence_vcpus_ceiling 8`, `cadence_outbox_depth 4`,
		`cadence_db_connections_max{pool="pulses"} 4`, `cadence_database_up 1`,
	} {
		assert.Contains(t, text, "\n"+line+"\n")
	}
	assert.Regexp(t, `\ncadence_queue_oldest_wait_seconds 1\d\d\.`, text)

	k.Engine.Store.Close()
	text = scrape(t, m)
	assert.Contains(t, text, "\ncadence_database_up 0\n")
	assert.Contains(t, text, "\ngo_goroutines ")
	assert.NotContains(t, text, "cadence_queue_depth")
}

func TestCallsAreNamedByOperationAndNeverByWhatTheCallerWrote(t *testing.T) {
	k := testkit.New(t)
	m := metrics.New(k.Engine)
	handler := api.New(api.Config{Pipeline: k.Pipeline, Observe: m.Observe, Mount: []func(gin.IRouter){api.Inbound(k.Pipeline)}})
	call := func(method, path string) {
		request := httptest.NewRequestWithContext(t.Context(), method, path, nil)
		request.Header.Set("Authorization", "Bearer stray")
		handler.ServeHTTP(httptest.NewRecorder(), request)
	}
	for _, path := range []string{"/rpc/stray", "/stray", "/api/v1/stray", "/inbound/stray/stray", "/mcp"} {
		call(http.MethodPost, path)
	}
	wildcard := regexp.MustCompile(`:\w+`)
	for _, decl := range op.All() {
		call(http.MethodPost, "/rpc/"+decl.Name)
		for _, route := range decl.Routes {
			call(route.Method, "/api/v1"+wildcard.ReplaceAllString(route.Path, "stray"))
		}
	}
	text := scrape(t, m)
	assert.NotContains(t, text, "stray")
	assert.Contains(t, text, `cadence_calls_total{code="404",operation="other"} 3`)
	assert.Contains(t, text, `cadence_call_duration_seconds_count{operation="inbound"} 1`)
	assert.Contains(t, text, `cadence_call_duration_seconds_count{operation="mcp"} 1`)
	for _, decl := range op.All() {
		line := fmt.Sprintf("cadence_calls_total{code=\"401\",operation=%q} %d\n", decl.Name, 1+len(decl.Routes))
		require.Contains(t, text, line)
	}
}
