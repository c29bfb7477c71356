package temporalui_test

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/namespace/v1"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"

	"cadence/internal/embedded/temporalui"
)

// frontend answers one call, and reports the headers that came with it. Any
// other call that reaches it gets 501.
type frontend struct {
	workflowservice.UnimplementedWorkflowServiceServer
	headers chan metadata.MD
}

func (f frontend) DescribeNamespace(ctx context.Context, r *workflowservice.DescribeNamespaceRequest) (*workflowservice.DescribeNamespaceResponse, error) {
	headers, _ := metadata.FromIncomingContext(ctx)
	f.headers <- headers
	return &workflowservice.DescribeNamespaceResponse{NamespaceInfo: &namespace.NamespaceInfo{Name: r.GetNamespace()}}, nil
}

func newUI(t *testing.T) (http.Handler, frontend) {
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	trust := &tls.Config{RootCAs: certified.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs}

	temporal := frontend{headers: make(chan metadata.MD, 1)}
	server := grpc.NewServer(grpc.Creds(credentials.NewServerTLSFromCert(&certified.TLS.Certificates[0])))
	workflowservice.RegisterWorkflowServiceServer(server, temporal)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)

	ui, err := temporalui.New(temporalui.Config{Address: listener.Addr().String(), Namespace: "ours", TLS: trust, APIKey: "temporal-key"})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, ui.Close()) })
	return ui, temporal
}

func ask(ui http.Handler, method, path string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, path, strings.NewReader("{}"))
	request.Header.Set("Authorization", "Bearer cadence-secret")
	request.Header.Set("Cookie", "session=cadence-secret")
	response := httptest.NewRecorder()
	ui.ServeHTTP(response, request)
	return response
}

func TestPagesLoadUnderThePathFromThisHostOnly(t *testing.T) {
	ui, _ := newUI(t)
	for _, path := range []string{"/temporal", "/temporal/", "/temporal/namespaces/ours/workflows"} {
		page := ask(ui, http.MethodGet, path)
		require.Equal(t, http.StatusOK, page.Code, path)
		require.Contains(t, page.Body.String(), `base: "/temporal"`)
		require.Contains(t, page.Header().Get("Content-Security-Policy"), "default-src 'self'")

		script := ask(ui, http.MethodGet, regexp.MustCompile(`/temporal/_app/[^"]+`).FindString(page.Body.String()))
		require.Contains(t, script.Header().Get("Content-Type"), "javascript")
	}
	require.Contains(t, ask(ui, http.MethodGet, "/temporal/api/v1/settings").Body.String(), `"DisableWriteActions":true`)
	require.JSONEq(t, `{"Releases":{}}`, ask(ui, http.MethodGet, "/temporal/api/v1/releases").Body.String())
}

func TestTemporalGetsItsOwnKeyAndNotTheBrowsers(t *testing.T) {
	ui, temporal := newUI(t)

	response := ask(ui, http.MethodGet, "/temporal/api/v1/namespaces")
	require.Equal(t, http.StatusOK, response.Code, response.Body)
	require.Contains(t, response.Body.String(), `"ours"`)

	headers := <-temporal.headers
	require.Equal(t, []string{"Bearer temporal-key"}, headers.Get("authorization"))
	for name, values := range headers {
		require.NotContains(t, strings.Join(values, " "), "cadence-secret", name)
	}
}

func TestOnlyReadsOfOurNamespaceReachTemporal(t *testing.T) {
	ui, _ := newUI(t)
	const reached = http.StatusNotImplemented
	for request, want := range map[string]int{
		"GET /namespaces/ours/workflows":                       reached,
		"POST /namespaces/ours/workflows/w/query/state":        reached,
		"GET /namespaces/theirs/workflows":                     http.StatusNotFound,
		"POST /namespaces":                                     http.StatusForbidden,
		"POST /namespaces/ours/workflows/w":                    http.StatusForbidden,
		"POST /namespaces/ours/workflows/w/terminate":          http.StatusForbidden,
		"POST /namespaces/ours/workflows/query/signal/go":      http.StatusForbidden,
		"POST /namespaces/ours/workflows/a%2Fquery%2Fb/cancel": http.StatusForbidden,
		"DELETE /namespaces/ours/schedules/s":                  http.StatusForbidden,
	} {
		method, path, _ := strings.Cut(request, " ")
		response := ask(ui, method, "/temporal/api/v1"+path)
		require.Equal(t, want, response.Code, "%s: %s", request, response.Body)
	}
}
