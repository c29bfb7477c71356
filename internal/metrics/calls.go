package metrics

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"cadence/api/op"
)

type operationKey struct{}

// Observe counts and times the requests that next answers. restPrefix is where the REST routes are.
func (m *Metrics) Observe(restPrefix string, next http.Handler) http.Handler {
	routes := routesUnder(restPrefix)
	label := promhttp.WithLabelFromCtx("operation", func(ctx context.Context) string { return ctx.Value(operationKey{}).(string) })
	observed := promhttp.InstrumentHandlerCounter(m.calls, promhttp.InstrumentHandlerDuration(m.seconds, next, label), label)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		observed.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), operationKey{}, routes.nameOf(r))))
	})
}

type route struct {
	name     string
	segments []string
}

// routeTable holds the REST routes by method.
type routeTable map[string][]route

func routesUnder(prefix string) routeTable {
	table := routeTable{}
	for _, decl := range op.All() {
		for _, r := range decl.Routes {
			table[r.Method] = append(table[r.Method], route{decl.Name, strings.Split(prefix+r.Path, "/")})
		}
	}
	for _, routes := range table {
		// A colon sorts before letters, so this tries a fixed segment before a wildcard, as the router does.
		slices.SortFunc(routes, func(a, b route) int { return slices.Compare(b.segments, a.segments) })
	}
	return table
}

// nameOf gives the operation that a request calls or, if its address does not say, its surface.
func (t routeTable) nameOf(r *http.Request) string {
	path := r.URL.EscapedPath()
	if name, flat := strings.CutPrefix(path, "/rpc/"); flat && op.Find(name) != nil {
		return name
	}
	segments := strings.Split(path, "/")
	for _, route := range t[r.Method] {
		if slices.EqualFunc(route.segments, segments, func(want, got string) bool { return want == got || strings.HasPrefix(want, ":") }) {
			return route.name
		}
	}
	switch {
	case path == "/mcp":
		return "mcp"
	case strings.HasPrefix(path, op.InboundPath+"/"):
		return "inbound"
	default:
		return "other"
	}
}
