package api

import (
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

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
	return authenticate(c, p, nil)
}

// authenticate is told the operation, if the request is a call of one.
func authenticate(c *gin.Context, p *pipeline.Pipeline, decl *op.Decl) (pipeline.Caller, bool) {
	token := BearerToken(c.Request)
	caller, err := p.AuthenticateFor(c.Request.Context(), decl, token)
	if token == "" && (decl == nil || !decl.Access.Anyone) {
		err = op.Unauthorized("a token is needed: send it as Authorization: Bearer <token>")
	}
	if err != nil {
		WriteError(c, err)
	}
	return caller, err == nil
}

// ReadBody reads a body of up to limit bytes. Otherwise it refuses the request and reports false.
func ReadBody(c *gin.Context, limit int64) ([]byte, bool) {
	if c.Request.ContentLength > limit {
		refuseAsTooLarge(c, limit)
		return nil, false
	}
	body, err := io.ReadAll(io.LimitReader(c.Request.Body, limit+1))
	switch {
	case int64(len(body)) > limit:
		refuseAsTooLarge(c, limit)
		return nil, false
	case err != nil:
		WriteError(c, op.Refuse(http.StatusBadRequest, op.CodeMalformed, "the request's body was cut short"))
	}
	return body, err == nil
}

// The most that is thrown away of a body that is too large, and the longest that this may take.
const (
	discardBytes = 128 << 20
	discardTime  = 5 * time.Second
)

// refuseAsTooLarge answers at once, and then lets the client finish sending. Many read nothing
// until they have, and would see a reset connection in place of the refusal.
func refuseAsTooLarge(c *gin.Context, limit int64) {
	connection := http.NewResponseController(c.Writer)
	_ = connection.EnableFullDuplex() // Without it, there is just less to throw away.
	c.Header("Connection", "close")
	WriteError(c, op.TooLarge(limit))
	c.Writer.Flush()
	_ = connection.SetReadDeadline(time.Now().Add(discardTime))
	_, _ = io.CopyN(io.Discard, c.Request.Body, discardBytes)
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
