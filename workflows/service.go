package workflows

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v7"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"cadence/activities"
	"cadence/internal/engine"
	"cadence/internal/notify"
	"cadence/internal/retry"
)

const (
	taskQueue = "cadence"
	// maxContainers bounds a server's container activities, of which each running container has one.
	maxContainers = 20_000
	// quietStart is how long Temporal may take to be ready before that is worth a warning.
	quietStart = 5 * time.Second
)

// Service is a server's side of Temporal: its Temporal workers, the cron workflows and the relay.
type Service struct {
	Client             client.Client
	Namespace          string
	Engine             *engine.Engine
	Activities         *activities.Activities
	LeaseSweepInterval time.Duration
	Retention          engine.Retention
	// Egress is the client that posts to webhooks.
	Egress *http.Client
	GitHub activities.Syncer

	started atomic.Bool
}

// Run serves until ctx is done. It waits for a Temporal that is down, while the outbox keeps what is owed.
func (s *Service) Run(ctx context.Context) {
	began := time.Now()
	pace := backoff.NewExponentialBackOff()
	pace.InitialInterval, pace.MaxInterval = 50*time.Millisecond, 3*time.Second
	stop, err := retry.Do(ctx, func() (func(), error) { return s.start(ctx) },
		backoff.WithBackOff(pace), backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(err error, _ time.Duration) {
			if time.Since(began) > quietStart {
				s.Engine.Log.WarnContext(ctx, "waiting for Temporal", "error", err)
			}
		}))
	if err != nil {
		return
	}
	defer stop()
	s.started.Store(true)
	var loops sync.WaitGroup
	loops.Go(func() { s.keepSchedules(ctx) })
	loops.Go(func() { s.relay(ctx) })
	loops.Wait()
}

// Ready reports whether leases' workflows can run now.
func (s *Service) Ready(ctx context.Context) error {
	if !s.started.Load() {
		return errors.New("still connecting")
	}
	_, err := s.Client.CheckHealth(ctx, &client.CheckHealthRequest{})
	return err
}

func (s *Service) start(ctx context.Context) (stop func(), err error) {
	if err := s.prepareNamespace(ctx); err != nil {
		return nil, err
	}
	if err := s.startSweep(ctx, "sentinel-sweep", SentinelSweep, s.Engine.SentinelInterval); err != nil {
		return nil, err
	}
	if err := s.startSweep(ctx, "lease-sweep", LeaseSweep, s.LeaseSweepInterval); err != nil {
		return nil, err
	}
	if err := s.startSweep(ctx, "housekeeping", Housekeeping, housekeepingInterval); err != nil {
		return nil, err
	}

	shared := worker.New(s.Client, taskQueue, worker.Options{})
	// By default heartbeats are held back for four fifths of their timeout, which a busy Temporal overruns.
	sweeps := worker.New(s.Client, sweepQueue, worker.Options{MaxHeartbeatThrottleInterval: sweepSilence / 3})
	for _, registry := range []worker.Registry{shared, sweeps} {
		register(registry, s.Activities)
		registry.RegisterActivity(&activities.Housekeeping{Engine: s.Engine, Retention: s.Retention})
	}
	containers := worker.New(s.Client, s.Activities.RuntimeQueue, worker.Options{
		DisableWorkflowWorker: true, MaxConcurrentActivityExecutionSize: maxContainers,
	})
	containers.RegisterActivity(s.Activities)
	webhooks := worker.New(s.Client, webhookQueue, worker.Options{DisableWorkflowWorker: true, MaxConcurrentActivityExecutionSize: maxPosts})
	webhooks.RegisterActivity(&activities.Webhooks{Sender: &notify.Sender{Engine: s.Engine, Client: s.Egress}})
	webhooks.RegisterActivity(&activities.GitHub{Syncer: s.GitHub})

	stop = func() {
		webhooks.Stop()
		containers.Stop()
		sweeps.Stop()
		shared.Stop()
	}
	if err := errors.Join(shared.Start(), sweeps.Start(), containers.Start(), webhooks.Start()); err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}

var temporalWorkflows = []any{Lease, ScheduledTick, SentinelSweep, LeaseSweep, Housekeeping, WebhookDelivery, GitHubConnection}

func register(registry worker.Registry, activities *activities.Activities) {
	for _, workflow := range temporalWorkflows {
		registry.RegisterWorkflow(workflow)
	}
	registry.RegisterActivity(activities)
}
