package server

import (
	"context"
	"sync"
	"time"

	"cadence/internal/engine"
)

// startBackground starts all that runs beside requests. stop ends it and waits.
func (s *Server) startBackground() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for _, loop := range []func(context.Context){
		s.engine.Bus.Run, s.containers.Run, s.workflows.Run, s.pulse, s.drainDue, s.removeOrphans, s.tendWorkspaces,
	} {
		running.Go(func() { loop(ctx) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}

func (s *Server) pulse(ctx context.Context) {
	every(ctx, s.engine.PulseInterval(), func() {
		// One that hung on a dead connection would make the outage last, and no lease would ever be lost.
		ctx, cancel := context.WithTimeout(ctx, s.engine.HeartbeatTimeout)
		defer cancel()
		// A pulse that fails is how an outage comes to be recorded.
		_ = s.engine.Pulse(ctx, false)
	})
}

// drainDue takes up at once what a transaction left over, and on time what waits for an LLM token.
// The sentinel sweep is its fallback.
func (s *Server) drainDue(ctx context.Context) {
	waiter := s.engine.Bus.Subscribe(engine.TopicDue)
	defer waiter.Close()
	for more := true; more; more = waiter.Wait(ctx, s.engine.UntilDue(ctx, time.Hour)) {
		if err := s.engine.SweepTasks(ctx); err != nil && ctx.Err() == nil {
			s.log.WarnContext(ctx, "draining due work failed", "error", err)
		}
	}
}

func (s *Server) removeOrphans(ctx context.Context) {
	every(ctx, s.workflows.LeaseSweepInterval, func() {
		if err := s.workflows.Activities.RemoveOrphans(ctx); err != nil {
			// Many installs have no container engine at all.
			s.log.DebugContext(ctx, "looking for orphaned containers failed", "error", err)
		}
	})
}

func every(ctx context.Context, interval time.Duration, do func()) {
	for ticks := time.Tick(interval); ; {
		select {
		case <-ticks:
			do()
		case <-ctx.Done():
			return
		}
	}
}
