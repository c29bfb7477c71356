package worker

import (
	"context"
	"time"

	"cadence/api/op"
)

const (
	minBeatInterval = 10 * time.Millisecond
	// missedBeatInterval is how soon an unanswered heartbeat is followed by another.
	missedBeatInterval = 2 * time.Second
	// minBeatTimeout keeps a short interval from abandoning every beat to a slow server.
	minBeatTimeout = 5 * time.Second
)

// heartbeat keeps the lease alive and obeys the answers, until ctx ends or the lease is over.
// The first beat goes at once, since a short lease is born inside its expire window.
func (s *supervisor) heartbeat(ctx context.Context, job *job, stop context.CancelCauseFunc) {
	interval := max(seconds(job.payload.HeartbeatIntervalSeconds), minBeatInterval)
	for answered := true; ; {
		next := time.After(interval)
		beat, cancel := context.WithTimeout(ctx, max(interval, minBeatTimeout))
		err := s.beat(beat, job, stop)
		cancel()
		if isOver(err) {
			stop(errOver)
			return
		}
		if err != nil && ctx.Err() == nil {
			next = time.After(min(interval, missedBeatInterval))
			if answered {
				s.logger.Warn("heartbeats are failing; the work goes on", "error", err)
			}
		}
		answered = err == nil
		select {
		case <-next:
		case <-ctx.Done():
			return
		}
	}
}

func (s *supervisor) beat(ctx context.Context, job *job, stop context.CancelCauseFunc) error {
	reply, err := s.server.client.Call(ctx, op.LeaseHeartbeat, op.Heartbeat{LeaseRef: s.ref})
	if err != nil {
		return err
	}
	job.debugf("heartbeat: %s", reply.Control)
	switch reply.Control {
	case op.ControlCancel:
		stop(errCancelled)
	case op.ControlPause, op.ControlContinue:
		job.setPaused(reply.Control == op.ControlPause)
	case op.ControlExpire:
		job.warnOfExpiry()
		// Expire outranks pause and continue, so it hides both. Claiming again shows the state.
		again, err := s.server.client.Call(ctx, op.LeaseClaim, s.ref)
		if err != nil {
			return err
		}
		job.setPaused(again.Lease.State == op.LeasePaused)
	}
	return nil
}
