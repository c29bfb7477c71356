package server

import (
	"context"
	"sync"
	"time"

	"cadence/internal/ops/workspaces"
)

// tendWorkspaces has a loop for each job, so that a slow repository delays no task that waits.
func (s *Server) tendWorkspaces(ctx context.Context) {
	var running sync.WaitGroup
	repeat := func(interval time.Duration, what string, do func(context.Context) error) {
		running.Go(func() {
			every(ctx, interval, func() {
				if err := do(ctx); err != nil && ctx.Err() == nil {
					s.log.WarnContext(ctx, what+" failed", "error", err)
				}
			})
		})
	}
	repeat(s.engine.SentinelInterval, "closing overdue checkouts", s.engine.SweepCheckouts)
	repeat(s.engine.SentinelInterval, "rescuing work", func(ctx context.Context) error { return workspaces.RescueStranded(ctx, s.engine, 0) })
	repeat(time.Hour, "tidying the repositories' mirrors", func(ctx context.Context) error { return s.engine.Mirrors.Tidy(ctx, time.Now()) })
	running.Wait()
}
