// Package worker does a lease's work: it claims the lease, keeps it alive, runs the version's
// hooks and command, uploads their output and reports how it went.
package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"cadence/api/client"
	"cadence/api/op"
	"cadence/internal/worker/proctree"
)

// Lease says which lease to supervise, and how to reach its server.
type Lease struct {
	URL   string
	Token string
	ID    int64
	Host

	// payload is set if the lease was claimed as it was acquired.
	payload *op.Payload
}

// Host says what this machine gives to the work. The zero value is right for `cadence` itself.
type Host struct {
	// PassEnv names further variables that an external pool's work inherits.
	PassEnv []string
	// CLI is the program that the work finds on its PATH as `cadence`. Default: this executable.
	CLI string
	// Logger receives the supervisor's own messages, never the work's. Default: slog's.
	Logger *slog.Logger
}

// timing holds the supervisor's waits, so that tests can shorten them.
type timing struct {
	// term is how long a process has between TERM and KILL.
	term time.Duration
	// down is how long the down hook may take.
	down time.Duration
	// flush is how long the report waits for the log.
	flush time.Duration
	// linger is how long the server is still tried after an interrupt, and for the log of a lease
	// that is over.
	linger time.Duration
}

var defaultTiming = timing{term: 5 * time.Second, down: 30 * time.Second, flush: 10 * time.Second, linger: 20 * time.Second}

// Why work is stopped before it has finished.
var (
	errInterrupted = errors.New("the worker was interrupted before the work finished")
	errCancelled   = errors.New("the lease was cancelled")
	errCapped      = errors.New("the lease reached its max lifetime")
	errOver        = errors.New("the lease is over")
)

// Supervise works one lease to its end. Cancelling ctx stops the work at once; the down hook,
// the log and the report still follow. Work that fails is reported, and is no error here.
func Supervise(ctx context.Context, lease Lease) error {
	return supervise(ctx, lease, defaultTiming)
}

func supervise(ctx context.Context, lease Lease, timing timing) error {
	if err := proctree.Conceal(); err != nil {
		return fmt.Errorf("hide the worker's token from the work: %w", err)
	}
	logger := cmp.Or(lease.Logger, slog.Default()).With("lease", lease.ID)
	s := &supervisor{
		lease: lease, timing: timing, ref: op.LeaseRef{ID: lease.ID}, logger: logger,
		server: server{client: client.New(lease.URL, lease.Token), logger: logger},
	}
	payload, err := s.claim(ctx)
	if statusOf(err) == http.StatusConflict {
		logger.Info("the claim was refused, so nothing was run", "reason", err)
		return nil
	}
	if err != nil {
		return fmt.Errorf("claim lease %d: %w", lease.ID, err)
	}
	logger.Info("claimed", "pool", payload.Lease.PoolName, "task", op.Value(payload.Lease.TaskKey))
	return s.run(ctx, payload)
}

// supervisor sees one lease through.
type supervisor struct {
	lease  Lease
	ref    op.LeaseRef
	server server
	timing timing
	logger *slog.Logger
}

func (s *supervisor) claim(ctx context.Context) (op.Payload, error) {
	if s.lease.payload != nil {
		return *s.lease.payload, nil
	}
	ctx, done := outlast(ctx, s.timing.linger)
	defer done()
	return s.server.insist(ctx, op.LeaseClaim, s.ref)
}

// run takes a claimed lease to its end. Only the work is tied to ctx.
func (s *supervisor) run(ctx context.Context, payload op.Payload) error {
	job, err := newJob(s.lease, payload, s.server, s.timing)
	if err != nil {
		return s.report(ctx, failure(fmt.Sprintf("the worker could not prepare for the work: %v", err)))
	}
	defer job.close()

	var beating sync.WaitGroup
	defer beating.Wait()
	background, finish := context.WithCancel(context.WithoutCancel(ctx))
	defer finish()
	working, stop := context.WithCancelCause(background)
	defer stop(nil)
	defer context.AfterFunc(ctx, func() { stop(errInterrupted) })()
	if ctx.Err() != nil {
		stop(errInterrupted)
	}
	// Counted from the claim's reply, so it never comes before the server's own deadline.
	expiry := time.Now().Add(seconds(payload.RemainingSeconds))
	defer time.AfterFunc(time.Until(expiry), func() { stop(errCapped) }).Stop()

	beating.Go(func() { s.heartbeat(background, job, stop) })
	shipped := s.ship(background, job)

	details, err := job.perform(working)
	job.log.End()
	waitFor(shipped, s.timing.flush)
	defer waitFor(shipped, s.timing.linger)

	// Past the cap the server ends the lease killed, and a failure must not get there first.
	if errors.Is(err, errOver) || (err != nil && time.Now().After(expiry)) {
		s.logger.Info("stopped", "reason", err)
		return nil
	}
	return s.report(ctx, job.outcome(details, err))
}

// ship uploads the log in the background, and closes the channel when it has done all it can.
func (s *supervisor) ship(ctx context.Context, job *job) <-chan struct{} {
	shipped := make(chan struct{})
	go func() {
		defer close(shipped)
		err := job.log.Ship(ctx, func(ctx context.Context, chunk op.LogChunk) error {
			chunk.LeaseRef = s.ref
			_, err := s.server.insist(ctx, op.LeaseLog, chunk)
			return err
		})
		if err != nil && !isOver(err) {
			s.logger.Warn("the rest of the log was not uploaded", "error", err)
		}
	}()
	return shipped
}

// report keeps trying until the server has the result, or for a last while once ctx is cancelled.
func (s *supervisor) report(ctx context.Context, report op.Report) error {
	ctx, done := outlast(ctx, s.timing.linger)
	defer done()
	send := func(report op.Report) (op.Lease, error) {
		report.LeaseRef = s.ref
		return s.server.insist(ctx, op.LeaseComplete, report)
	}
	lease, err := send(report)
	if status := statusOf(err); status == http.StatusUnprocessableEntity || status == http.StatusRequestEntityTooLarge {
		lease, err = send(failure(fmt.Sprintf("the server refused the work's result: %v", err)))
	}
	switch {
	case isOver(err):
		s.logger.Info("finished", "reason", errOver)
	case err != nil:
		return fmt.Errorf("report on lease %d: %w", s.lease.ID, err)
	default:
		s.logger.Info("finished", "state", lease.State, "reason", op.Value(lease.Reason))
	}
	return nil
}

func success(details json.RawMessage) op.Report {
	return op.Report{Outcome: op.Success, Details: details}
}

func failure(reason string) op.Report { return op.Report{Outcome: op.Failure, Reason: reason} }

// outlast returns a context that ends a grace after ctx does, or a grace from now if it has.
func outlast(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	unhook := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return longer, func() { unhook(); cancel() }
}

func waitFor(done <-chan struct{}, limit time.Duration) {
	select {
	case <-done:
	case <-time.After(limit):
	}
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
