// Package worker does a lease's work: it claims the lease, keeps it alive, runs the version's
// hooks and command, uploads their output and reports how it went.
package worker

import (
	"context"
	"errors"
)

// Lease says which lease to supervise, and how to reach its server.
type Lease struct {
	URL   string
	Token string
	ID    int64
}

// Supervise works one lease to its end. Cancelling ctx stops the work at once; the down hook,
// the log and the report still follow.
func Supervise(context.Context, Lease) error { return errors.ErrUnsupported }
