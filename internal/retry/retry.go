// Package retry repeats an operation, and fails in that operation's own words.
package retry

import (
	"context"

	"github.com/cenkalti/backoff/v7"
)

// Do is [backoff.Retry] without the wrapper that it puts round every failure, whose text would reach
// people. The error is the last try's or, if ctx ended the tries, its cause.
func Do[T any](ctx context.Context, try backoff.Operation[T], options ...backoff.RetryOption) (T, error) {
	out, err := backoff.Retry(ctx, try, options...)
	return out, backoff.LastError(err)
}
