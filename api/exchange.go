package api

import (
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"cadence/api/op"
	"cadence/internal/pipeline"
)

const jsonType = "application/json; charset=utf-8"

var errInternal = op.Refuse(http.StatusInternalServerError, op.CodeInternal, "something went wrong in the server; its log says what")

// BearerToken returns the request's token, or nothing.
func BearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// Authenticate finds whose token the request bears. If it has none that is good, Authenticate
// refuses the request and reports false.
func Authenticate(c *gin.Context, p *pipeline.Pipeline) (pipeline.Caller, bool) {
	return authenticate(c, p, false)
}

func authenticate(c *gin.Context, p *pipeline.Pipeline, anyone bool) (pipeline.Caller, bool) {
	token := BearerToken(c.Request)
	caller, err := p.Authenticate(c.Request.Context(), token)
	if token == "" && !anyone {
		err = op.Unauthorized("a token is needed: send it as Authorization: Bearer <token>")
	}
	if err != nil {
		WriteError(c, err)
	}
	return caller, err == nil
}

// ReadBody reads a body of up to limit bytes. Otherwise it refuses the request, having read no
// more than it had to, and reports false.
func ReadBody(c *gin.Context, limit int64) ([]byte, bool) {
	if c.Request.ContentLength > limit {
		WriteError(c, op.TooLarge(limit))
		return nil, false
	}
	body, err := io.ReadAll(http.MaxBytesReader(c.Writer, c.Request.Body, limit))
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		WriteError(c, op.TooLarge(limit))
	case err != nil:
		WriteError(c, op.Refuse(http.StatusBadRequest, op.CodeMalformed, "the request's body was cut short"))
	}
	return body, err == nil
}

// WriteResult answers with a result.
func WriteResult(c *gin.Context, status int, result any) {
	body, err := op.Marshal(result)
	if err != nil {
		WriteError(c, err)
		return
	}
	c.Header("Cache-Control", "no-store")
	c.Data(status, jsonType, append(body, '\n'))
}

// WriteError answers with the refusal that err is or wraps, and runs no more handlers. Any other
// error is logged, and the caller learns only that there was one.
func WriteError(c *gin.Context, err error) {
	refusal := op.AsError(err)
	if refusal == nil {
		slog.ErrorContext(c.Request.Context(), "request failed", "route", c.FullPath(), "error", err)
		refusal = errInternal
	}
	if refusal.Status == http.StatusUnauthorized {
		c.Header("WWW-Authenticate", "Bearer")
	}
	c.Abort()
	WriteResult(c, refusal.Status, op.ErrorBody{Error: refusal})
}
