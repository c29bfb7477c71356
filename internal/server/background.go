package server

import (
	"context"
	"sync"
	"time"

	"cadence/db"
	"cadence/internal/engine"
)

// startBackground starts all that runs beside requests. stop ends it and waits. The pulse ends sooner,
// with listening: workers cannot reach a server that is draining, so their silence must not count.
func (s *Server) startBackground(listening context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	listening, stopPulse := context.WithCancel(listening)
	var running sync.WaitGroup
	running.Go(func() { s.pulse(listening) })
	for _, loop := range []func(context.Context){
		s.watchDatabase, s.joinReplicas, s.containers.Run, s.workflows.Run, s.drainDue, s.enforceCaps, s.removeOrphans, s.tendWorkspaces,
		s.analyseGrownTables,
	} {
		running.Go(func() { loop(ctx) })
	}
	return func() {
		stopPulse()
		cancel()
		running.Wait()
	}
}

func (s *Server) watchDatabase(ctx context.Context) {
	s.engine.Store.Watcher.Run(ctx, db.WatchTick, s.log)
}

func (s *Server) joinReplicas(ctx context.Context) {
	if !s.alone {
		s.engine.Bus.Run(ctx)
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

func (s *Server) enforceCaps(ctx context.Context) {
	every(ctx, engine.CapLeeway, func() {
		if err := s.engine.EnforceCaps(ctx); err != nil {
			// The lease sweep meets the same error and reports it, less often.
			s.log.DebugContext(ctx, "enforcing caps failed", "error", err)
		}
	})
}

func (s *Server) removeOrphans(ctx context.Context) {
	every(ctx, s.workflows.LeaseSweepInterval, func() {
		if err := s.workflows.Activities.RemoveOrphans(ctx); err != nil {
			// Many installs have no container engine at all.
			s.log.DebugContext(ctx, "looking for orphaned containers failed", "error", err)
		}
	})
}

func (s *Server) analyseGrownTables(ctx context.Context) {
	every(ctx, time.Second, func() {
		if err := s.engine.Store.AnalyseGrown(ctx); err != nil {
			// Autovacuum does the same, later.
			s.log.DebugContext(ctx, "analysing the tables that have grown failed", "error", err)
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
