package retry_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/stretchr/testify/assert"

	"cadence/internal/retry"
)

func TestTheErrorIsWhatStoppedTheTries(t *testing.T) {
	failure, late := errors.New("it failed"), errors.New("it is late")
	for name, c := range map[string]struct {
		fails error
		limit backoff.RetryOption
		want  error
	}{
		"a permanent failure": {fails: backoff.Permanent(failure), want: failure},
		"too many tries":      {fails: failure, limit: backoff.WithMaxTries(2), want: failure},
		"too long":            {fails: failure, limit: backoff.WithMaxElapsedTime(time.Second), want: failure},
		"the context's end":   {fails: failure, want: late},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeoutCause(t.Context(), time.Minute, late)
				defer cancel()
				_, err := retry.Do(ctx, func() (struct{}, error) { return struct{}{}, c.fails }, c.limit)
				assert.Same(t, c.want, err)
			})
		})
	}
}
