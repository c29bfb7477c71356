package api

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"cadence/api/op"
	"cadence/internal/pipeline"
)

// addOperations gives each operation its REST routes, and its flat form at /rpc.
func addOperations(router gin.IRouter, p *pipeline.Pipeline) {
	for _, decl := range op.All() {
		for i := range decl.Routes {
			route := &decl.Routes[i]
			for _, path := range routerPaths(route.Path) {
				router.Handle(route.Method, Prefix+path, func(c *gin.Context) { serveCall(c, p, decl, route) })
			}
		}
	}
	router.POST("/rpc/:name", func(c *gin.Context) {
		decl := op.Find(c.Param("name"))
		if decl == nil {
			WriteError(c, op.NotFound("operation", c.Param("name")))
			return
		}
		serveCall(c, p, decl, nil)
	})
}

// routerPaths spells a path as it is declared and, if that differs, with the CLI's hyphens. It
// renames wildcards, because gin cannot have both /workers/:id and /workers/:worker_id/versions.
// Their values are read back by position.
func routerPaths(path string) []string {
	declared, hyphenated := strings.Split(path, "/"), strings.Split(path, "/")
	for i, segment := range declared {
		switch {
		case !strings.HasPrefix(segment, ":"):
			hyphenated[i] = strings.ReplaceAll(segment, "_", "-")
		case segment != ":space_key":
			declared[i], hyphenated[i] = ":id", ":id"
		}
	}
	return slices.Compact([]string{strings.Join(declared, "/"), strings.Join(hyphenated, "/")})
}

func successStatus(route *op.Route) int {
	if route != nil && route.Created {
		return http.StatusCreated
	}
	return http.StatusOK
}

func serveCall(c *gin.Context, p *pipeline.Pipeline, decl *op.Decl, route *op.Route) {
	nameCall(c, decl.Name)
	caller, ok := authenticate(c, p, decl)
	if !ok {
		return
	}
	params, err := url.ParseQuery(c.Request.URL.RawQuery)
	if err != nil {
		WriteError(c, op.Refuse(http.StatusBadRequest, op.CodeMalformed, "the query is not properly escaped"))
		return
	}
	if route != nil {
		for i, name := range route.PathParams() {
			if c.Params[i].Value == "" { // Left out, it might fall back on the caller's own task or on the whole instance.
				WriteError(c, op.Invalid(name, "%s is missing from the path", name))
				return
			}
			params.Add(name, c.Params[i].Value)
		}
	}
	body, ok := ReadBody(c, decl.RequestLimit())
	if !ok {
		return
	}
	result, err := p.Call(c.Request.Context(), caller, decl, op.Input{
		Route: route, Body: body, Params: params, IdempotencyKey: c.GetHeader(op.IdempotencyHeader),
	})
	if err != nil {
		WriteError(c, err)
		return
	}
	WriteResult(c, successStatus(route), result)
}
