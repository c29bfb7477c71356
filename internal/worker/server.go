package worker

import (
	"context"
	"log/slog"

	"cadence/api/client"
	"cadence/api/op"
)

// server is a connection to Cadence under one token.
type server struct {
	client *client.Client
	logger *slog.Logger
}

// insist repeats a call until the server answers or refuses it, or ctx ends.
func (s server) insist[In, Out any](ctx context.Context, operation op.Op[In, Out], in In) (Out, error) {
	warn := func(err error) {
		s.logger.Warn("the server is not answering; trying until it does", "call", operation.Name, "error", err)
	}
	return client.Insist(ctx, client.Persistence{OnFirstFailure: warn}, func(ctx context.Context) (Out, error) {
		return s.client.Call(ctx, operation, in)
	})
}

// statusOf returns a refusal's HTTP status, and zero for any other error.
func statusOf(err error) int { return op.Value(op.AsError(err)).Status }

// isOver reports whether err says that this dispatch no longer holds the lease. A token that
// once claimed is unknown only after its lease has ended or been dispatched again.
func isOver(err error) bool {
	return op.HasCode(err, op.CodeLeaseEnded) || op.HasCode(err, op.CodeLeaseDeferred) ||
		op.HasCode(err, op.CodeUnauthorized)
}
