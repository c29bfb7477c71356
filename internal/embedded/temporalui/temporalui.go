// Package temporalui serves Temporal's web UI, read-only, for one namespace.
//
// It is put together from the UI server's parts, because the whole insists on a
// port of its own, which would be a way round Cadence's sign-in.
package temporalui

import (
	"crypto/tls"
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	"github.com/temporalio/ui-server/v2/server/api"
	"github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/route"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
)

// Path is where the UI is mounted.
const Path = "/temporal"

// Config says which Temporal server and namespace to show.
type Config struct {
	// Address is the frontend's host and port.
	Address   string
	Namespace string
	// TLS is nil for a plain connection. APIKey implies TLS, as in Temporal's SDK.
	TLS    *tls.Config
	APIKey string
}

// Handler serves Path and everything under it, given requests with their full
// path. It lets anyone in: the caller must check who is asking.
type Handler struct {
	router http.Handler
	conn   *grpc.ClientConn
}

// New returns the UI's handler. It connects to Temporal on first use.
func New(cfg Config) (*Handler, error) {
	settings, err := config.NewConfigProviderWithRefresh(fixedSettings{
		DefaultNamespace:    cfg.Namespace,
		DisableWriteActions: true,
		DisableNewsFetch:    true,
	})
	if err != nil {
		return nil, err
	}
	router := echo.New()
	router.Use(middleware.Secure(), middleware.Gzip())
	if err := addPages(router); err != nil {
		return nil, fmt.Errorf("load the Temporal UI: %w", err)
	}
	conn, err := dial(cfg)
	if err != nil {
		return nil, fmt.Errorf("connect the Temporal UI to %s: %w", cfg.Address, err)
	}

	route.SetRenderRoute(router, "/")
	v1 := router.Group("/api/v1")
	v1.GET("/settings", api.GetSettings(settings))
	v1.GET("/releases", api.GetLatestReleases(settings, nil))
	v1.GET("/ui-extensions", api.GetUIExtensions(settings, nil))
	v1.GET(api.WorkflowRawHistoryUrl, api.WorkflowRawHistoryHandler(workflowservice.NewWorkflowServiceClient(conn)))
	v1.Any("/*", api.TemporalAPIHandler(settings, nil, conn), middleware.BodyLimit("1M"))
	return &Handler{router: http.StripPrefix(Path, router), conn: conn}, nil
}

// ServeHTTP implements http.Handler.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == Path {
		r = r.Clone(r.Context())
		r.URL.Path, r.URL.RawPath = Path+"/", ""
	}
	h.router.ServeHTTP(w, r)
}

// Close drops the connection to Temporal.
func (h *Handler) Close() error {
	return h.conn.Close()
}

type fixedSettings config.Config

func (s fixedSettings) GetConfig() (*config.Config, error) {
	return (*config.Config)(&s), nil
}
