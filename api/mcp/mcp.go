// Package mcp offers every operation as a tool of the Model Context Protocol, over streamable HTTP
// with no sessions.
package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"cadence/api/op"
	"cadence/internal/pipeline"
)

const instructions = `Cadence is a task board whose stages are staffed by machines. Tools are named noun_verb.
Where an id is wanted, a key or a unique name will do, such as OPS-12 for a task. With a lease's token you may leave out
space_key and your own task or lease. A list gives next_cursor while there is more. A refusal changes nothing, and its message
says why. To learn why a task is not moving, call tasks_explain.`

// RequestLimit is the size of the largest call. Which operation a message is for cannot be known
// until it has been read, so each operation's own limit is applied after that.
var RequestLimit = sync.OnceValue(func() (limit int64) {
	for _, decl := range op.All() {
		limit = max(limit, decl.RequestLimit())
	}
	return limit
})

// Server answers MCP messages. One set of tools serves every caller.
type Server struct {
	pipeline *pipeline.Pipeline
	handler  func() http.Handler
}

// New returns a server. It describes the tools when the first message arrives.
func New(p *pipeline.Pipeline) *Server {
	s := &Server{pipeline: p}
	s.handler = sync.OnceValue(s.newHandler)
	return s
}

// exchange is what a tool needs from the HTTP request. The SDK hands on a context's values, but
// not its end, and a call that waits must stop when its caller has gone.
type exchange struct {
	ctx    context.Context
	caller pipeline.Caller
	offers func(*op.Decl) bool
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) exchange { return ctx.Value(exchangeKey{}).(exchange) }

// Serve answers a caller's message, which is the body of r. If it returns a refusal, it has
// written nothing.
func (s *Server) Serve(w http.ResponseWriter, r *http.Request, caller pipeline.Caller, message []byte) error {
	// A batch would run any number of calls at once, and the protocol has dropped them. The SDK
	// would refuse bad JSON too, but not in the form of our refusals.
	if !bytes.HasPrefix(bytes.TrimSpace(message), []byte("{")) || !json.Valid(message) {
		return op.Refuse(http.StatusBadRequest, op.CodeMalformed, "the request must be one JSON-RPC message")
	}
	offers, err := offered(r)
	if err != nil {
		return err
	}
	r = r.Clone(context.WithValue(r.Context(), exchangeKey{}, exchange{r.Context(), caller, offers}))
	r.Body = io.NopCloser(bytes.NewReader(message))
	// Replies are always JSON, so a client need not also offer to read a stream.
	r.Header.Set("Accept", "application/json, text/event-stream")
	s.handler().ServeHTTP(w, r)
	return nil
}

func (s *Server) newHandler() http.Handler {
	decls := op.All()
	server := sdk.NewServer(&sdk.Implementation{Name: "cadence", Version: op.BuildVersion()}, &sdk.ServerOptions{
		Instructions: instructions,
		PageSize:     len(decls),
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
		SetCacheable: func(_ context.Context, _ sdk.Request, cache *sdk.Cacheable) { cache.CacheScope = "private" },
	})
	for _, decl := range decls {
		server.AddTool(describeTool(decl), s.toolHandler(decl))
	}
	server.AddReceivingMiddleware(s.hideForbiddenTools)
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: RequestLimit(),
	})
}

// hideForbiddenTools trims the list alone, so that calling a hidden tool gets the ordinary refusal.
func (s *Server) hideForbiddenTools(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		result, err := next(ctx, method, request)
		list, isList := result.(*sdk.ListToolsResult)
		if err != nil || !isList {
			return result, err
		}
		x := exchangeOf(ctx)
		allowed, err := s.pipeline.Allowed(x.ctx, x.caller)
		if err != nil {
			return nil, err
		}
		list.Tools = slices.DeleteFunc(list.Tools, func(tool *sdk.Tool) bool {
			decl := op.Find(tool.Name)
			return !slices.Contains(allowed, decl) || !x.offers(decl)
		})
		return list, nil
	}
}
