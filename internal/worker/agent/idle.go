package agent

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	defaultIdleLimit = 15 * time.Minute
	// idleTicks is how many times a run is looked at within its limit.
	idleTicks = 100
)

// idleWatch notices a run that has gone quiet. Time spent paused does not count.
type idleWatch struct {
	limit  time.Duration
	paused func() bool
	// quiet counts the ticks since the last sign of life.
	quiet atomic.Int32
}

func newIdleWatch(limit time.Duration, paused func() bool) *idleWatch {
	return &idleWatch{limit: limit, paused: paused}
}

func (w *idleWatch) touch() { w.quiet.Store(0) }

func (w *idleWatch) watch(ctx context.Context, expire func()) {
	for ticks := time.Tick(w.limit / idleTicks); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		if !w.paused() && w.quiet.Add(1) > idleTicks {
			expire()
			return
		}
	}
}
