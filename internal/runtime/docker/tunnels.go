package docker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/hashicorp/yamux"
	"github.com/moby/moby/client"
	"golang.org/x/net/netutil"

	"cadence/internal/runtime"
	"cadence/internal/worker/tunnel/wire"
)

const (
	// scanInterval is how often Run looks for workers that have no tunnel to this server.
	scanInterval = 2 * time.Second
	// greetTimeout bounds the wait for a running container to answer.
	greetTimeout = time.Minute
	// maxConnections is how many connections one worker may have open to the server.
	maxConnections = 128
)

var errNotRunning = errors.New("the container is not running")

// Run gives a tunnel to each of the install's running workers, whichever server started it, until
// the context ends. An engine that is absent costs one failed connection in each scanInterval.
func (r *Runtime) Run(ctx context.Context) {
	workers := labelled(map[string]string{runtime.LabelInstall: r.config.Install, LabelRole: roleWorker})
	for ; ctx.Err() == nil; pause(ctx, scanInterval) {
		running, err := r.engine.ContainerList(ctx, client.ContainerListOptions{Filters: workers})
		if err != nil {
			r.hostCPUs.Store(0) // The engine may come back at another size.
		}
		for _, item := range running.Items {
			r.tunnels.keep(item.ID)
		}
	}
}

// tunnels keeps a link open to each running worker, and serves its requests.
type tunnels struct {
	engine  *client.Client
	handler http.Handler
	logger  *slog.Logger

	life    context.Context
	end     context.CancelFunc
	keepers sync.WaitGroup

	mu   sync.Mutex
	open map[string]*tunnel // by container id
}

// tunnel is one container's succession of links.
type tunnel struct {
	// sessions offers the present link's session to whoever asks.
	sessions chan *yamux.Session
	// over is closed once there will be no more links, and cause then says why.
	over  chan struct{}
	cause error
}

func newTunnels(engine *client.Client, handler http.Handler, logger *slog.Logger) *tunnels {
	if handler == nil {
		handler = http.NotFoundHandler()
	}
	life, end := context.WithCancel(context.Background())
	return &tunnels{engine: engine, handler: handler, logger: logger, life: life, end: end, open: map[string]*tunnel{}}
}

func (ts *tunnels) close() {
	ts.mu.Lock()
	ts.end()
	ts.mu.Unlock()
	ts.keepers.Wait()
}

// keep returns the container's tunnel, and opens it if need be.
func (ts *tunnels) keep(containerID string) *tunnel {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if t, ok := ts.open[containerID]; ok {
		return t
	}
	t := &tunnel{sessions: make(chan *yamux.Session), over: make(chan struct{})}
	if t.cause = ts.life.Err(); t.cause != nil {
		close(t.over)
		return t
	}
	ts.open[containerID] = t
	ts.keepers.Go(func() {
		t.cause = ts.relink(containerID, t)
		ts.mu.Lock()
		defer ts.mu.Unlock()
		delete(ts.open, containerID)
		close(t.over)
	})
	return t
}

// relink replaces each link that breaks, until the container stops or the engine does not answer.
// In that case Run finds the container again.
func (ts *tunnels) relink(containerID string, t *tunnel) error {
	delay := &backoff.ExponentialBackOff{InitialInterval: retryInterval, Multiplier: 2, MaxInterval: scanInterval}
	for ; ts.life.Err() == nil; pause(ts.life, delay.NextBackOff()) {
		link, err := openLink(ts.life, ts.engine, containerID)
		if err != nil {
			ts.logger.Debug("no link to a worker", "container", containerID, "error", err)
			return err
		}
		if err := ts.serve(link, t); err != nil {
			return err
		}
	}
	return ts.life.Err()
}

// serve answers the requests that come over one link, until it breaks.
func (ts *tunnels) serve(link *link, t *tunnel) error {
	defer link.Close()
	session, err := wire.ServerSession(link)
	if err != nil {
		return err
	}
	defer session.Close()

	requests, cancel := context.WithCancel(ts.life)
	defer cancel()
	server := &http.Server{
		Handler:           ts.handler,
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       2 * time.Minute,
		BaseContext:       func(net.Listener) context.Context { return requests },
		ErrorLog:          slog.NewLogLogger(ts.logger.Handler(), slog.LevelWarn),
	}
	go func() { _ = server.Serve(netutil.LimitListener(session, maxConnections)) }() // It ends with the session.

	for {
		select {
		case t.sessions <- session:
		case <-session.CloseChan():
			return nil
		case <-ts.life.Done():
			return nil
		}
	}
}

// greet exchanges a greeting with a container, over as many links as that takes.
func (ts *tunnels) greet(ctx context.Context, containerID string, greeting wire.Greeting) (wire.Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, greetTimeout)
	defer cancel()
	t := ts.keep(containerID)
	for {
		select {
		case session := <-t.sessions:
			if answer, err := wire.Greet(ctx, session, greeting); err == nil {
				return answer, nil
			}
			pause(ctx, retryInterval)
		case <-t.over:
			return wire.Answer{}, t.cause
		case <-ctx.Done():
			return wire.Answer{}, fmt.Errorf("the worker's container does not answer: %w", ctx.Err())
		}
	}
}
