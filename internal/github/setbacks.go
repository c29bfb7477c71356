package github

import (
	"fmt"
	"maps"
	"net/http"
	"time"

	"cadence/api/op"
)

const (
	firstSetback   = time.Minute
	longestSetback = time.Hour
	// outageSyncs is how many syncs in a row a server's error can stop before it is put down to the one issue or task.
	outageSyncs = 3
)

// setback is a piece of work that GitHub would not do.
type setback struct {
	refusal error
	wait    time.Duration
	until   time.Time
}

// attempt does a piece of work on one issue or task, or repeats GitHub's last refusal of it for a time
// that doubles. Refused requests count against the rate limits, and each sync would make them all again.
func (r *run) attempt(piece string, work func() error) error {
	// The revision changes when a person asks for a sync.
	key := fmt.Sprint(op.Value(r.connection.Revision), " ", piece)
	last, known := r.setbacks[key]
	if r.Engine.Now().Before(last.until) {
		return last.refusal
	}
	err := work()
	// GitHub has just listed the issues, so it is not down altogether.
	if statusOf(err) >= http.StatusInternalServerError && (known || r.connection.Failures >= outageSyncs) {
		err = fmt.Errorf("%w: %w", errNoAnswer, err)
	}
	switch {
	case err == nil:
		delete(r.setbacks, key)
	case isRefusal(err) && op.AsError(err) == nil:
		wait := min(max(firstSetback, 2*last.wait), longestSetback)
		r.setbacks[key] = setback{refusal: err, wait: wait, until: r.Engine.Now().Add(wait)}
	}
	return err
}

// forgetSetbacks drops those of work that is no longer attempted.
func (r *run) forgetSetbacks() {
	maps.DeleteFunc(r.setbacks, func(_ string, s setback) bool { return r.Engine.Now().Sub(s.until) > 2*rescanInterval })
}
