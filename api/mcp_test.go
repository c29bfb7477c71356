package api_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api"
	"cadence/api/op"
)

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

// connect uses the official client.
func (s server) connect(token string) *sdk.ClientSession {
	transport := &sdk.StreamableClientTransport{Endpoint: s.url + "/mcp", HTTPClient: &http.Client{Transport: bearer(token)}}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(s.T.Context(), transport, nil)
	require.NoError(s.T, err)
	s.T.Cleanup(func() { _ = session.Close() })
	return session
}

func toolsOf(t *testing.T, session *sdk.ClientSession) map[string]*sdk.Tool {
	list, err := session.ListTools(t.Context(), nil)
	require.NoError(t, err)
	assert.Empty(t, list.NextCursor)
	assert.Equal(t, "private", list.CacheScope)
	tools := map[string]*sdk.Tool{}
	for _, tool := range list.Tools {
		tools[tool.Name] = tool
	}
	return tools
}

type toolResult struct {
	IsError           bool
	Content           []struct{ Text string }
	StructuredContent json.RawMessage
}

// callTool sends a bare message with no handshake, as a script would.
func (s server) callTool(name, arguments string, adjust ...func(*http.Request)) toolResult {
	s.T.Helper()
	r := s.send("POST", "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+name+`","arguments":`+arguments+`}}`, adjust...)
	require.Equal(s.T, http.StatusOK, r.status, r.body)
	return parse[struct{ Result toolResult }](s.T, r.body).Result
}

func TestMCPShowsEachCallerItsOwnTools(t *testing.T) {
	s := newServer(t, api.Config{})
	user := string(parse[struct{ ID json.Number }](t, s.rpc("users_create", `{"email":"ada@example.com","name":"Ada"}`)).ID)
	s.rpc("members_set", `{"space_key":"OPS","role":"read","user_id":`+user+`}`)
	reader := s.connect(parse[struct{ Token string }](t, s.rpc("api_tokens_create", `{"name":"a","user_id":`+user+`}`)).Token)

	visible := toolsOf(t, reader)
	assert.True(t, visible["tasks_list"].Annotations.ReadOnlyHint)
	assert.NotContains(t, visible, "tasks_create")
	all := toolsOf(t, s.connect(s.Admin.Token))
	assert.False(t, all["tasks_create"].Annotations.ReadOnlyHint)
	assert.NotContains(t, all, "lease_claim")

	result, err := reader.CallTool(t.Context(), &sdk.CallToolParams{
		Name: "tasks_create", Arguments: json.RawMessage(`{"space_key":"OPS","workflow_id":"build","title":"a"}`),
	})
	require.NoError(t, err)
	assert.True(t, result.IsError)
	assert.Contains(t, result.Content[0].(*sdk.TextContent).Text, "needs the write role")
}

func TestMCPResultsAndRefusals(t *testing.T) {
	s := newServer(t, api.Config{})
	created := s.callTool("tasks_create", `{"space_key":"OPS","workflow_id":"build","title":"a","wait_for_previous":true}`)
	require.False(t, created.IsError, created.Content)
	assert.JSONEq(t, s.send("GET", tasksPath+"/OPS-1", "").body, string(created.StructuredContent))
	assert.JSONEq(t, string(created.StructuredContent), created.Content[0].Text)

	for arguments, message := range map[string]string{
		`{"space_key":"OPS","id":9007199254740993}`: "task 9007199254740993 was not found",
		`{"space_key":"OPS","id":1,"colour":1}`:     "unpermitted fields: colour",
		"{\"space_key\":\"OPS\",\"id\":\"\xff\"}":   "id is not valid UTF-8",
		`null`: "id is required",
		`[]`:   "the request must be a JSON object",
	} {
		refused := s.callTool("tasks_get", arguments)
		assert.True(t, refused.IsError)
		assert.Equal(t, message, refused.Content[0].Text)
		assert.Equal(t, message, parse[op.ErrorBody](t, string(refused.StructuredContent)).Error.Message)
	}
	for _, message := range []string{"", "{", "[{}]", `{"a":` + strings.Repeat("[", 1<<20)} {
		assertRefused(t, s.send("POST", "/mcp", message), 400, op.CodeMalformed)
	}
}

func TestMCPSendsAHugeResultOnce(t *testing.T) {
	s := newServer(t, api.Config{})
	content := make([]byte, 7<<20)
	s.Admin.Do(op.AttachmentsCreate, op.AttachmentCreate{TaskID: op.ID(s.NewTask("build").ID), Name: "core", Content: content})
	result := s.callTool("attachments_get", `{"space_key":"OPS","id":1}`)
	assert.Len(t, parse[op.AttachmentContent](t, string(result.StructuredContent)).Content, len(content))
	assert.Equal(t, "The result is too long to repeat as text. It is in structuredContent.", result.Content[0].Text)
}

func TestMCPTakesAnyHostButNoForeignOrigin(t *testing.T) {
	s := newServer(t, api.Config{PublicURL: "https://cadence.example.com/"})
	proxied := func(r *http.Request) { r.Host = "upstream.example.com" }
	assert.False(t, s.callTool("tasks_list", `{"space_key":"OPS"}`, proxied).IsError)
	assert.False(t, s.callTool("tasks_list", `{"space_key":"OPS"}`, proxied, header("Origin", "https://cadence.example.com")).IsError)
	assertRefused(t, s.send("POST", "/mcp", "{}", header("Origin", "https://other.example.com")), 403, op.CodeForbidden)
}
