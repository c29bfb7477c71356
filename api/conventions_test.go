package api_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api"
	"cadence/api/op"
)

const spacePath = "/api/v1/spaces/OPS"

func TestANounsRoutesCanBeGuessed(t *testing.T) {
	// These are verbs of a space, of a lease or of no one row, or have no route at all.
	exceptions := []string{"spaces", "worker", "tasks_clear_holds", "workers_delete"}
	for _, decl := range op.All() {
		noun, _ := decl.Command()
		if decl.InputShape().Field("space_key") == nil || slices.Contains(exceptions, noun) || slices.Contains(exceptions, decl.Name) {
			continue
		}
		start := "/spaces/:space_key/" + strings.ReplaceAll(noun, "-", "_")
		assert.True(t, slices.ContainsFunc(decl.Routes, func(route op.Route) bool { return strings.HasPrefix(route.Path, start) }), decl.Name)
	}
}

func TestEachSpellingOfARouteDoesTheSame(t *testing.T) {
	s := newServer(t, api.Config{})
	succeeds := func(method, path, body string, status int) string {
		t.Helper()
		r := s.send(method, spacePath+path, body)
		require.Equal(t, status, r.status, r.body)
		return r.body
	}
	succeeds("POST", "/tasks", `{"workflow_id":"build","title":"a"}`, 201)
	assert.Contains(t, succeeds("POST", "/tasks/OPS-1/set-hold", `{"kind":"advisory","reason":"Mind the gap."}`, 200), "Mind the gap.")
	assert.Contains(t, succeeds("POST", "/tasks/OPS-1/comments", `{"body":"Nested."}`, 201), "Nested.")
	assert.Equal(t, succeeds("GET", "/comments?task_id=OPS-1", "", 200), succeeds("GET", "/tasks/OPS-1/comments", "", 200))

	succeeds("POST", "/workers", `{"kind":"Runner","key":"make","name":"Make"}`, 201)
	assertRefused(t, s.send("POST", spacePath+"/worker_versions", `{"worker_id":"make","effort":"low"}`), 422, op.CodeUnpermittedFields, "effort")
	id := parse[op.WorkerVersion](t, succeeds("POST", "/worker_versions", `{"worker_id":"make","command":"make"}`, 201)).ID
	published := succeeds("POST", fmt.Sprintf("/worker-versions/%d/publish", id), "", 200)
	assert.Equal(t, published, succeeds("GET", fmt.Sprintf("/workers/make/versions/%d", id), "", 200))
	assert.Contains(t, published, `"hooks":{"up":null,"run":null,"down":null}`)
}

func TestWhatDoesNoHarmIsAccepted(t *testing.T) {
	s := newServer(t, api.Config{})
	assert.Equal(t, s.rpc("llm_models_list", `{}`), s.rpc("llm_models_list", `{"space_key":"OPS"}`))
	s.rpc("workflows_create", `{"space_key":"OPS","key":"Release.2","name":"Release","stages":[{"key":"QA"}]}`)
	s.rpc("checks_create", `{"space_key":"OPS","code":"CI.green","name":"CI"}`)
	const rule = `{"space_key":"OPS","stage_id":"QA","kind":"check","check_code":"CI.green","mode":"create"}`
	assert.Contains(t, s.rpc("stage_rules_create", rule), `"scope":{"task_type":null,"label":null,"properties":null,"parent_state":null}`)
	assert.Contains(t, s.rpc("tasks_create", `{"space_key":"OPS","workflow_id":"Release.2","title":"a"}`), `"checks":{"CI.green":"pending"}`)
}

func TestAWorkersWordsAreTakenHoweverTheyAreSpelled(t *testing.T) {
	beat, err := op.LeaseHeartbeat.Decode(op.Input{Body: []byte(`{"id": 1, "progress": 0.5}`)})
	require.NoError(t, err)
	assert.Equal(t, "0.5", beat.(*op.Heartbeat).Progress)

	report, err := op.LeaseComplete.Decode(op.Input{Body: []byte(`{"id": 1, "details": { "a b": [1, true ] }}`)})
	require.NoError(t, err)
	assert.Equal(t, `{"a b":[1,true]}`, string(report.(*op.Report).Details)) //nolint:testifylint // The bytes matter.
}

func TestAClientThatSendsAllBeforeItReadsHearsThatItWasTooLarge(t *testing.T) {
	s := newServer(t, api.Config{})
	connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(s.url, "http://"))
	require.NoError(t, err)
	defer connection.Close()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.url+tasksPath, strings.NewReader(strings.Repeat(" ", 30<<20)))
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+s.Admin.Token)
	require.NoError(t, request.Write(connection))

	response, err := http.ReadResponse(bufio.NewReader(connection), request)
	require.NoError(t, err)
	defer response.Body.Close()
	assert.Equal(t, http.StatusRequestEntityTooLarge, response.StatusCode)
}
