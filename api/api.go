// Package api serves the operations over HTTP: as REST, in their flat form, and as MCP tools. It
// holds no rules; every call goes through the pipeline.
package api

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"runtime/debug"
	"sync"
	"time"

	"github.com/gin-gonic/gin"
	"golang.org/x/time/rate"

	"cadence/api/mcp"
	"cadence/api/op"
	"cadence/internal/pipeline"
)

// Prefix is where the REST routes are.
const Prefix = "/api/v1"

// Config is what the handler is made from.
type Config struct {
	Pipeline *pipeline.Pipeline
	// PublicURL is where people reach the server. Its origin may call /mcp from a browser.
	PublicURL string
	// TrustedProxies are the addresses and ranges whose X-Forwarded-For is believed.
	TrustedProxies []string
	// Ready says why the server cannot do its work yet, or gives nil. Nil means always ready.
	Ready func(context.Context) error
	// Observe, if set, hears of each request that is answered. Its name is its operation's, or else
	// mcp, inbound or other, and never what the caller wrote.
	Observe func(name string, status int, took time.Duration)
	// Mount adds routes that are not operations. The router allows one name for each wildcard's
	// position, so under Prefix write :space_key after /spaces and :id everywhere else.
	Mount []func(gin.IRouter)
}

var useReleaseMode = sync.OnceFunc(func() { gin.SetMode(gin.ReleaseMode) })

// New returns the handler of the server's one port.
func New(config Config) http.Handler {
	useReleaseMode()
	router := gin.New()
	router.HandleMethodNotAllowed = true
	router.RemoteIPHeaders = []string{"X-Forwarded-For"}
	_ = router.SetTrustedProxies(config.TrustedProxies) // From a bad entry on, none is trusted.
	// A name in a path may hold an escaped slash. gin's own unescaping would turn + into a space.
	router.UseEscapedPath, router.UnescapePathValues = true, false
	router.Use(recordRequests(config.Observe), recoverPanic, setSafeHeaders, unescapeParams)
	router.NoRoute(func(c *gin.Context) {
		WriteError(c, op.Refuse(http.StatusNotFound, op.CodeNotFound, "there is no such route; /openapi.json lists them"))
	})
	router.NoMethod(func(c *gin.Context) {
		WriteError(c, op.Refuse(http.StatusMethodNotAllowed, "method_not_allowed", "this route takes %s", c.Writer.Header().Get("Allow")))
	})

	addOperations(router, config.Pipeline)
	router.POST("/mcp", serveMCP(config))
	readable := []string{http.MethodGet, http.MethodHead}
	document := sync.OnceValue(func() []byte { return openAPIDocument(op.All()) })
	router.Match(readable, "/openapi.json", func(c *gin.Context) { c.Data(http.StatusOK, jsonType, document()) })
	router.Match(readable, "/healthz", serveStatus(nil))
	router.Match(readable, "/readyz", serveStatus(config.Ready))
	for _, mount := range config.Mount {
		mount(router)
	}
	return router
}

func serveStatus(check func(context.Context) error) gin.HandlerFunc {
	type status struct {
		Status string `json:"status"`
	}
	seldom := rate.Sometimes{Interval: 10 * time.Second}
	return func(c *gin.Context) {
		if check != nil {
			if err := check(c.Request.Context()); err != nil {
				// The reason may name hosts and users, and anyone can ask.
				seldom.Do(func() { slog.WarnContext(c.Request.Context(), "not ready", "error", err) })
				WriteError(c, op.Refuse(http.StatusServiceUnavailable, op.CodeUnavailable, "the server is not ready; its log says why"))
				return
			}
		}
		WriteResult(c, http.StatusOK, status{"ok"})
	}
}

// serveMCP checks what HTTP has to say about a request before the protocol sees it. The Host is not
// among that: behind a proxy it can be anything, and a rebinding attack has no token to send.
func serveMCP(config Config) gin.HandlerFunc {
	server := mcp.New(config.Pipeline)
	origins := http.NewCrossOriginProtection()
	if public, err := url.Parse(config.PublicURL); err == nil && public.Host != "" {
		_ = origins.AddTrustedOrigin(public.Scheme + "://" + public.Host) // It has just the parts that are wanted.
	}
	return func(c *gin.Context) {
		nameCall(c, "mcp")
		if origins.Check(c.Request) != nil {
			WriteError(c, op.Forbidden("MCP takes no requests from another origin's pages"))
			return
		}
		caller, ok := Authenticate(c, config.Pipeline)
		if !ok {
			return
		}
		if body, ok := ReadBody(c, mcp.RequestLimit()); ok {
			if err := server.Serve(c.Writer, c.Request, caller, body); err != nil {
				WriteError(c, err)
			}
		}
	}
}

type nameKey struct{}

// nameCall says what the request counts as.
func nameCall(c *gin.Context, name string) { c.Set(nameKey{}, name) }

// recordRequests logs the route and not the URL, which may hold a sign-in link or a search.
func recordRequests(observe func(string, int, time.Duration)) gin.HandlerFunc {
	return func(c *gin.Context) {
		start := time.Now()
		c.Next()
		status, took := c.Writer.Status(), time.Since(start)
		slog.DebugContext(c.Request.Context(), "request",
			"client", c.ClientIP(), "method", c.Request.Method, "route", c.FullPath(), "status", status, "took", took)
		if observe != nil {
			observe(cmp.Or(c.GetString(nameKey{}), "other"), status, took)
		}
	}
}

// recoverPanic takes the place of gin's, which writes the request's URL and headers to the log.
func recoverPanic(c *gin.Context) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		if cause != http.ErrAbortHandler { //nolint:errorlint // net/http compares it in this way.
			slog.ErrorContext(c.Request.Context(), "handler panicked", "route", c.FullPath(), "cause", cause, "stack", string(debug.Stack()))
			if !c.Writer.Written() {
				WriteError(c, errInternal)
				return
			}
		}
		panic(http.ErrAbortHandler) // Half a reply must not pass for a whole one.
	}()
	c.Next()
}

func setSafeHeaders(c *gin.Context) { c.Header("X-Content-Type-Options", "nosniff") }

func unescapeParams(c *gin.Context) {
	for i, param := range c.Params {
		c.Params[i].Value, _ = url.PathUnescape(param.Value) // net/url escaped it.
	}
}
