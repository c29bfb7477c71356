package client

import (
	"context"
	"crypto/rand"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v7"

	"cadence/api/op"
	"cadence/internal/retry"
)

// attemptTimeout abandons a connection that has gone silent. It is longer than the server lets a call run.
const attemptTimeout = 130 * time.Second

type keyInContext struct{}

// Persistence says how hard to try.
type Persistence struct {
	// For is how long to go on starting new tries. Zero means until the context ends.
	For time.Duration
	// OnFirstFailure, if set, hears why the first try failed, when another is to follow.
	OnFirstFailure func(error)
}

// Insist repeats one call until the server answers or refuses it. Every try carries the same
// Idempotency-Key, so a write takes effect once even if its reply is lost.
func Insist[T any](ctx context.Context, how Persistence, call func(context.Context) (T, error)) (T, error) {
	ctx = context.WithValue(ctx, keyInContext{}, rand.Text())
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval, waits.MaxInterval = 100*time.Millisecond, 3*time.Second
	return retry.Do(ctx, func() (T, error) {
		attempt, cancel := context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
		out, err := call(attempt)
		if IsFinal(err) {
			return out, backoff.Permanent(err)
		}
		return out, err
	}, backoff.WithBackOff(waits), backoff.WithMaxElapsedTime(how.For), backoff.WithNotify(func(err error, _ time.Duration) {
		if how.OnFirstFailure != nil {
			how.OnFirstFailure(err)
			how.OnFirstFailure = nil
		}
	}))
}

// IsFinal reports whether err is a refusal that asking again would only repeat.
func IsFinal(err error) bool {
	switch status := op.Value(op.AsError(err)).Status; {
	case status == 0, status >= http.StatusInternalServerError,
		status == http.StatusRequestTimeout, status == http.StatusTooManyRequests:
		return false
	case status == http.StatusNotFound:
		// Some proxies answer this for a server that is restarting.
		return !op.HasCode(err, CodeUnexpectedReply)
	default:
		return true
	}
}
