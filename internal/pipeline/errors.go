package pipeline

import (
	"context"
	"net/http"

	"cadence/api/op"
	"cadence/db"
)

// Refusal turns any error into one that a caller may see. The causes of the rest go to the log.
func (p *Pipeline) Refusal(ctx context.Context, doing string, err error) error {
	if err == nil {
		return nil
	}
	if refusal := op.AsError(err); refusal != nil {
		return refusal
	}
	if ctx.Err() != nil {
		return op.Refuse(http.StatusServiceUnavailable, op.CodeUnavailable, "the call was cancelled or took too long")
	}
	if db.IsUnavailable(err) {
		p.engine.Log.WarnContext(ctx, "the database is not available", "operation", doing, "error", err)
		return op.Refuse(http.StatusServiceUnavailable, op.CodeUnavailable, "the database is not available; try again shortly")
	}
	p.engine.Log.ErrorContext(ctx, "an operation failed", "operation", doing, "error", err)
	return op.Refuse(http.StatusInternalServerError, op.CodeInternal, "something went wrong in the server; its log has the cause")
}
