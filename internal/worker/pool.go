package worker

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"time"

	"cadence/api/client"
	"cadence/api/op"
	"cadence/internal/worker/proctree"
)

const (
	acquireWaitSeconds = 30
	// freshBeats is half the heartbeat timeout, in heartbeats.
	freshBeats = 4
	// minAskInterval keeps a server that answers "none" without waiting from being hammered.
	minAskInterval = 250 * time.Millisecond
)

// Pool says which external pool to work for.
type Pool struct {
	Settings
	Host
	// ID is the pool's id or name.
	ID op.Ref
	// Concurrency is the most leases to work at once. Zero leaves that to the pool's size.
	Concurrency int
	// Once stops after the first lease.
	Once bool
}

// RunPool works an external pool's leases as local processes until ctx is cancelled, which ends
// those that are under way. It outlasts the server's restarts. If the server refuses the token or
// the pool, it returns that error once its leases have finished.
func RunPool(ctx context.Context, pool Pool) error {
	if err := proctree.Conceal(); err != nil {
		return fmt.Errorf("hide the worker's token from the work: %w", err)
	}
	logger := cmp.Or(pool.Logger, slog.Default())
	removeAbandonedDirs(logger)
	server := server{client: client.New(pool.URL, pool.Token), logger: logger}
	logger.Info("waiting for leases", "pool", pool.ID)

	var running sync.WaitGroup
	defer running.Wait()
	slots := make(chan struct{}, cmp.Or(pool.Concurrency, math.MaxInt32))
	for {
		// The slot comes first: a lease's lifetime starts when it is acquired.
		select {
		case slots <- struct{}{}:
		case <-ctx.Done():
			return nil
		}
		lease, err := pool.acquire(ctx, server)
		if lease == nil {
			return err
		}
		if pool.Once {
			return Supervise(ctx, *lease)
		}
		running.Go(func() {
			defer func() { <-slots }()
			if err := Supervise(ctx, *lease); err != nil {
				logger.Error("a lease was given up", "lease", lease.ID, "error", err)
			}
		})
	}
}

// acquire waits for the pool's next lease. There is none if it is refused or ctx ends.
func (p Pool) acquire(ctx context.Context, server server) (*Lease, error) {
	ask := op.Acquire{SpaceKey: p.Space, ID: p.ID, WaitSeconds: acquireWaitSeconds, Claim: true}
	for ctx.Err() == nil {
		asked := time.Now()
		got, err := server.insist(ctx, op.PoolsAcquire, ask)
		if client.IsFinal(err) {
			return nil, fmt.Errorf("ask pool %s for a lease: %w", p.ID, err)
		}
		// If this process was frozen, or the reply held up, the lease may have been lost since, and
		// only a claim of its own will say. Round(0) makes time in which the machine slept count.
		if got.Payload != nil && time.Since(asked.Round(0)) > freshBeats*seconds(got.Payload.HeartbeatIntervalSeconds) {
			got.Payload = nil
		}
		if got.Lease != nil {
			return &Lease{URL: p.URL, Token: op.Value(got.Token), ID: got.Lease.ID, Host: p.Host, payload: got.Payload}, nil
		}
		waitFor(ctx.Done(), minAskInterval-time.Since(asked))
	}
	return nil, nil
}
