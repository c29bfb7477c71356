// Package webtest drives the web interface in headless Chromium, over a test kit's real pipeline.
package webtest

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/gin-gonic/gin"

	"cadence/api"
	"cadence/api/web"
	"cadence/internal/engine"
	"cadence/internal/testkit"
)

// Site is an install that serves its pages on loopback.
type Site struct {
	*testkit.Kit
	Web     *web.Site
	Handler http.Handler
	// Origin is the URL that it is served at.
	Origin string
}

// New starts a site. Its public URL is its origin, unless adjusted.
func New(t testing.TB, adjust ...func(*engine.Config)) *Site {
	t.Helper()
	server := httptest.NewUnstartedServer(nil)
	s := &Site{Origin: "http://" + server.Listener.Addr().String()}
	s.Kit = testkit.New(t, append([]func(*engine.Config){func(c *engine.Config) { c.PublicURL = s.Origin }}, adjust...)...)
	s.Web = web.New(web.Config{Pipeline: s.Pipeline, PublicURL: s.Engine.PublicURL, TemporalNamespace: "cadence"})
	s.Handler = api.New(api.Config{Pipeline: s.Pipeline, PublicURL: s.Engine.PublicURL, Mount: []func(gin.IRouter){s.Web.Mount}})
	server.Config.Handler = s.Handler
	server.Start()
	t.Cleanup(func() {
		s.Engine.Drain()
		server.Close()
	})
	return s
}
