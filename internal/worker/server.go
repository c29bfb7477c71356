package worker

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"cadence/api/client"
	"cadence/api/op"
)

// attemptTimeout abandons a connection that has gone silent. It is longer than any long poll.
const attemptTimeout = 75 * time.Second

// server is a connection to Cadence under one token.
type server struct {
	client *client.Client
	logger *slog.Logger
}

// insist repeats a call until the server answers or refuses it, or ctx ends.
func insist[In, Out any](ctx context.Context, s server, operation op.Op[In, Out], in In) (Out, error) {
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval, waits.MaxInterval = 100*time.Millisecond, 3*time.Second
	warned := false
	return backoff.Retry(ctx, func() (Out, error) {
		attempt, cancel := context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
		out, err := client.Call(attempt, s.client, operation, in)
		if err == nil || ctx.Err() != nil {
			return out, err
		}
		if isFinal(err) {
			return out, backoff.Permanent(err)
		}
		if !warned {
			warned = true
			s.logger.Warn("the server is not answering; trying until it does", "call", operation.Name, "error", err)
		}
		return out, err
	}, backoff.WithBackOff(waits), backoff.WithMaxElapsedTime(0))
}

// isFinal reports whether err is a refusal that asking again would only repeat.
func isFinal(err error) bool {
	switch status := statusOf(err); {
	case status == 0, status >= http.StatusInternalServerError,
		status == http.StatusRequestTimeout, status == http.StatusTooManyRequests:
		return false
	case status == http.StatusNotFound:
		// Some proxies answer this for a server that is restarting.
		return !op.HasCode(err, client.CodeUnexpectedReply)
	default:
		return true
	}
}

// statusOf returns a refusal's HTTP status, and zero for any other error.
func statusOf(err error) int { return op.Value(op.AsError(err)).Status }

// isOver reports whether err says that this dispatch no longer holds the lease. A token that
// once claimed is unknown only after its lease has ended or been dispatched again.
func isOver(err error) bool {
	return op.HasCode(err, op.CodeLeaseEnded) || op.HasCode(err, op.CodeLeaseDeferred) ||
		op.HasCode(err, op.CodeUnauthorized)
}
