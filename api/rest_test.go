package api_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api"
	"cadence/api/client"
	"cadence/api/op"
)

func TestRESTAndTheFlatFormAgree(t *testing.T) {
	s := newServer(t, api.Config{})
	created := s.send("POST", tasksPath, `{"workflow_id":"build","title":"<b>Fix</b> it"}`)
	require.Equal(t, http.StatusCreated, created.status, created.body)
	assert.Regexp(t, `"labels":\[\],"properties":\{\},"parent_id":null.*"created_at":"[^"]*Z"`, created.body)
	assert.Equal(t, "no-store", created.header.Get("Cache-Control"))

	patched := s.send("PATCH", tasksPath+"/OPS-1", `{"id":"OPS-1","priority":3}`)
	require.Equal(t, http.StatusOK, patched.status, patched.body)
	assert.Equal(t, s.send("GET", tasksPath+"/OPS-1", "").body, s.rpc("tasks_get", `{"space_key":"OPS","id":"OPS-1"}`))

	assert.Len(t, parse[op.List[op.Task]](t, s.send("GET", tasksPath+"?held=false&limit=1", "").body).Items, 1)
	assert.JSONEq(t, `{"items":[],"next_cursor":null}`, s.send("GET", tasksPath+"?held=true", "").body)

	in := op.TaskRef{SpaceKey: "OPS", ID: "OPS-1"}
	task, err := client.New(s.url, s.Admin.Token).Call(t.Context(), op.TasksGet, in)
	require.NoError(t, err)
	assert.Equal(t, int32(3), *task.Priority)
}

func TestBadInputNamesTheFieldAndChangesNothing(t *testing.T) {
	s := newServer(t, api.Config{})
	with := func(field string) string { return `{"workflow_id":"build","title":"a",` + field + `}` }
	assertRefused(t, s.send("POST", tasksPath, `{"title":`), 400, op.CodeMalformed)
	assertRefused(t, s.send("POST", tasksPath, with(`"priority":"high"`)), 422, op.CodeInvalid, "priority")
	assertRefused(t, s.send("POST", tasksPath, with(`"colour":1`)), 422, op.CodeUnpermittedFields, "colour")
	assertRefused(t, s.send("POST", tasksPath, with(`"description":"\u0000"`)), 422, op.CodeInvalid, "description")
	assertRefused(t, s.send("POST", tasksPath, with(`"space_key":"WEB"`)), 422, op.CodeInvalid, "space_key")
	assertRefused(t, s.send("GET", tasksPath+"?limit=501", ""), 422, op.CodeInvalid, "limit")
	assertRefused(t, s.send("GET", tasksPath+"?q=%zz", ""), 400, op.CodeMalformed)
	assertRefused(t, s.send("POST", tasksPath+"//resolve", ""), 422, op.CodeInvalid, "id")
	assert.Zero(t, s.Scalar[int]("SELECT count(*) FROM tasks"))
}

func TestNoRouteFailsOnBadInput(t *testing.T) {
	s := newServer(t, api.Config{})
	wildcard := regexp.MustCompile(`:\w+`)
	for _, decl := range op.All() {
		for _, route := range decl.Routes {
			path := api.Prefix + wildcard.ReplaceAllString(strings.Replace(route.Path, ":space_key", "OPS", 1), "1")
			assert.Contains(t, []int{400, 403}, s.send(route.Method, path, "{").status, "%s %s", route.Method, path)
			for _, bad := range []string{"%00", "%ff"} {
				if path := api.Prefix + wildcard.ReplaceAllString(route.Path, bad); strings.Contains(path, bad) {
					assert.Contains(t, []int{400, 403, 422}, s.send(route.Method, path, "").status, "%s %s", route.Method, path)
				}
			}
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestAnEndlessBodyIsRefused(t *testing.T) {
	s := newServer(t, api.Config{})
	for _, path := range []string{tasksPath, "/rpc/tasks_create", "/mcp"} {
		for _, length := range []int64{1 << 40, -1} {
			request := httptest.NewRequest(http.MethodPost, path, io.NopCloser(endless{}))
			request.ContentLength = length
			request.Header.Set("Authorization", "Bearer "+s.Admin.Token)
			recorder := httptest.NewRecorder()
			api.New(api.Config{Pipeline: s.Pipeline}).ServeHTTP(recorder, request)
			assertRefused(t, reply{recorder.Code, recorder.Header(), recorder.Body.String()}, 413, op.CodeTooLarge)
		}
	}
}

func TestTokens(t *testing.T) {
	s := newServer(t, api.Config{})
	for _, path := range []string{tasksPath, "/rpc/tasks_create", "/mcp"} {
		for _, authorization := range []string{"", "Bearer", "Bearer wrong", "Basic " + s.Admin.Token} {
			r := s.send("POST", path, "{}", header("Authorization", authorization))
			assertRefused(t, r, 401, op.CodeUnauthorized)
			assert.Equal(t, "Bearer", r.header.Get("WWW-Authenticate"))
		}
	}
	assert.Equal(t, http.StatusOK, s.send("GET", tasksPath, "", header("Authorization", "bearer "+s.Admin.Token)).status)
}

func TestWhatIsNotThere(t *testing.T) {
	s := newServer(t, api.Config{})
	assertRefused(t, s.send("GET", "/api/v1/nothing", ""), 404, op.CodeNotFound)
	assertRefused(t, s.send("POST", "/rpc/nothing", ""), 404, op.CodeNotFound)
	assertRefused(t, s.send("PUT", tasksPath, ""), 405, "method_not_allowed")
	stream := s.send("GET", "/mcp", "")
	assertRefused(t, stream, 405, "method_not_allowed")
	assert.Equal(t, "POST", stream.header.Get("Allow"))
	assert.Contains(t, s.send("GET", tasksPath+"/a%2Fb+c%25", "").body, "a/b+c% was not found")
}

func TestHealthAndMountedRoutes(t *testing.T) {
	s := newServer(t, api.Config{
		Ready: func(context.Context) error { return errors.New("no answer from db.example.com") },
		Mount: []func(gin.IRouter){func(router gin.IRouter) {
			router.GET(api.Prefix+"/spaces/:space_key/tasks/:id/raw", func(c *gin.Context) {
				api.WriteError(c, fmt.Errorf("wrapped: %w", op.NotFound("task", c.Param("id"))))
			})
			router.GET("/fails", func(c *gin.Context) { api.WriteError(c, errors.New("private")) })
			router.GET("/panics", func(*gin.Context) { panic("private") })
		}},
	})
	nobody := header("Authorization", "")
	assert.Equal(t, http.StatusOK, s.send("GET", "/healthz", "", nobody).status)
	unready := s.send("GET", "/readyz", "", nobody)
	assertRefused(t, unready, 503, op.CodeUnavailable)
	assert.NotContains(t, unready.body, "example.com")

	assertRefused(t, s.send("GET", tasksPath+"/7/raw", ""), 404, op.CodeNotFound)
	for _, path := range []string{"/fails", "/panics"} {
		r := s.send("GET", path, "")
		assertRefused(t, r, 500, op.CodeInternal)
		assert.NotContains(t, r.body, "private")
	}
}

func TestOpenAPIDescribesEveryRoute(t *testing.T) {
	s := newServer(t, api.Config{})
	body := s.send("GET", "/openapi.json", "", header("Authorization", "")).body
	document := parse[struct {
		Paths map[string]map[string]struct {
			OperationID string
			Parameters  []struct{ Name, In string }
			Responses   map[string]any
		}
		Components struct{ Schemas map[string]any }
	}](t, body)

	ids := map[string]bool{}
	for path, operations := range document.Paths {
		for _, operation := range operations {
			assert.NotContains(t, ids, operation.OperationID)
			ids[operation.OperationID] = true
			unexplained := path
			for _, parameter := range operation.Parameters {
				if parameter.In == "path" {
					unexplained = strings.Replace(unexplained, "{"+parameter.Name+"}", "", 1)
				}
			}
			assert.NotContains(t, unexplained, "{")
		}
	}
	routes := 0
	for _, decl := range op.All() {
		assert.Equal(t, len(decl.Routes) > 0, ids[decl.Name], decl.Name)
		routes += len(decl.Routes)
	}
	assert.Len(t, ids, routes)
	assert.Contains(t, document.Paths["/api/v1/spaces/{space_key}/tasks"]["post"].Responses, "201")
	for _, reference := range regexp.MustCompile(`#/components/schemas/([^"]*)`).FindAllStringSubmatch(body, -1) {
		assert.NotNil(t, document.Components.Schemas[reference[1]], reference[1])
	}
}
