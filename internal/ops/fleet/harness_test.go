package fleet_test

import (
	"encoding/json"
	"fmt"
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

const space = "/spaces/OPS"

// install calls a kit as outside programs do, over REST and MCP.
type install struct {
	*testkit.Kit
	handler http.Handler
	token   string
}

func newInstall(t *testing.T) install {
	t.Parallel()
	k := testkit.New(t)
	return install{Kit: k, handler: api.New(api.Config{Pipeline: k.Pipeline}), token: k.Admin.Token}
}

func (k install) as(actor testkit.Actor) install {
	k.token = actor.Token
	return k
}

// reply is a result or a refusal. Over MCP it has no status.
type reply struct {
	t       testing.TB
	status  int
	body    json.RawMessage
	refusal *op.Error
}

func (k install) send(method, path, body string) reply {
	request := httptest.NewRequestWithContext(k.T.Context(), method, path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+k.token)
	request.Header.Set("Content-Type", "application/json")
	recorder := httptest.NewRecorder()
	k.handler.ServeHTTP(recorder, request)
	return reply{t: k.T, status: recorder.Code, body: recorder.Body.Bytes()}
}

// rest calls a route given as "METHOD /path". The route and the body are one format for args.
func (k install) rest(route, body string, args ...any) reply {
	k.T.Helper()
	route, body, _ = strings.Cut(fmt.Sprintf(route+"\n"+body, args...), "\n")
	method, path, _ := strings.Cut(route, " ")
	r := k.send(method, api.Prefix+path, body)
	r.refusal = as[op.ErrorBody](r).Error
	return r
}

func (k install) mcp(tool, arguments string, args ...any) reply {
	k.T.Helper()
	message := fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": %q, "arguments": %s}}`,
		tool, fmt.Sprintf(arguments, args...))
	answer := k.send(http.MethodPost, "/mcp", message)
	result := as[struct {
		Result struct {
			IsError           bool
			Content           []struct{ Text string }
			StructuredContent json.RawMessage
		}
	}](answer).Result
	require.NotEmpty(k.T, result.StructuredContent, "%s", answer.body)
	r := reply{t: k.T, body: result.StructuredContent}
	if result.IsError {
		r.refusal = as[op.ErrorBody](r).Error
		assert.Equal(k.T, r.refusal.Message, result.Content[0].Text)
	}
	return r
}

// as reads a reply that is not a refusal.
func as[T any](r reply) (value T) {
	r.t.Helper()
	require.Nil(r.t, r.refusal, "%s", r.body)
	require.NoError(r.t, json.Unmarshal(r.body, &value), "%s", r.body)
	return value
}

func (r reply) id() int64 {
	r.t.Helper()
	return as[struct{ ID int64 }](r).ID
}

func (r reply) created() reply {
	r.t.Helper()
	require.Equal(r.t, http.StatusCreated, r.status, "%s", r.body)
	return r
}

// has asserts that the result has these members, among others.
func (r reply) has(members string, args ...any) reply {
	r.t.Helper()
	got := as[map[string]json.RawMessage](r)
	for name, want := range as[map[string]json.RawMessage](reply{t: r.t, body: fmt.Appendf(nil, members, args...)}) {
		if assert.Contains(r.t, got, name) {
			assert.JSONEq(r.t, string(want), string(got[name]), name)
		}
	}
	return r
}

// lists asserts what one member is in each item of a list.
func (r reply) lists(member string, want ...any) {
	r.t.Helper()
	got := []any{}
	for _, item := range as[op.List[map[string]any]](r).Items {
		got = append(got, item[member])
	}
	assert.Equal(r.t, fmt.Sprintln(want...), fmt.Sprintln(got...))
}

// refused asserts a refusal, and returns its message.
func (r reply) refused(status int, code string) string {
	r.t.Helper()
	require.NotNil(r.t, r.refusal, "expected %s, got %s", code, r.body)
	assert.Equal(r.t, code, r.refusal.Code, r.refusal.Message)
	if r.status != 0 {
		assert.Equal(r.t, status, r.status, r.refusal.Message)
	}
	return r.refusal.Message
}

func (r reply) invalid() string {
	r.t.Helper()
	return r.refused(http.StatusUnprocessableEntity, op.CodeInvalid)
}

func (r reply) unpermitted(fields ...string) {
	r.t.Helper()
	r.refused(http.StatusUnprocessableEntity, op.CodeUnpermittedFields)
	assert.Equal(r.t, fields, r.refusal.Fields)
}

func (r reply) conflict(code string) string {
	r.t.Helper()
	return r.refused(http.StatusConflict, code)
}

func (r reply) notFound() {
	r.t.Helper()
	r.refused(http.StatusNotFound, op.CodeNotFound)
}

// queue gives the pool a pending lease on a new task.
func (k install) queue(pool op.Pool) op.Task {
	k.T.Helper()
	if _, err := k.Admin.Try(op.WorkflowsGet, op.ByID{ID: "flow"}); err != nil {
		k.Workflow("flow", "todo")
	}
	return k.Admin.Do(op.TasksAssign, op.TaskAssign{TaskRef: testkit.TaskRef(k.NewTask("flow")), Assignee: fmt.Sprint("pool:", pool.ID)})
}

func (k install) image(name string) int64 {
	k.T.Helper()
	return k.mcp("images_register", `{"space_key": "OPS", "ref": "registry.example.com/%s:1", "name": %[1]q}`, name).id()
}

// skill publishes the next version of a skill, and returns the version's id.
func (k install) skill(key string) int64 {
	k.T.Helper()
	k.mcp("agent_skills_register", `{"space_key": "OPS", "key": %q, "name": "A skill"}`, key).id()
	id := k.mcp("agent_skill_versions_create_draft", `{"space_key": "OPS", "agent_skill_id": %q, "content": "Be brief."}`, key).id()
	return k.mcp("agent_skill_versions_publish", `{"id": %d}`, id).id()
}

// draft starts a version over MCP, of a worker whose key is its kind in lower case.
func (k install) draft(kind op.WorkerKind, members string, args ...any) reply {
	k.T.Helper()
	key := strings.ToLower(string(kind))
	k.mcp("workers_register", `{"space_key": "OPS", "kind": %q, "key": %q, "name": "A worker"}`, kind, key).id()
	if members != "" {
		members = ", " + fmt.Sprintf(members, args...)
	}
	return k.mcp("worker_versions_create_draft", `{"space_key": "OPS", "worker_id": %q%s}`, key, members)
}

// elsewhere returns a kit for another space of the same install.
func (k install) elsewhere() *testkit.Kit {
	k.T.Helper()
	other := &testkit.Kit{T: k.T, Engine: k.Engine, Pipeline: k.Pipeline, Space: k.NewSpace("WEB").Space}
	other.Admin = other.As(k.Admin.Token)
	return other
}
