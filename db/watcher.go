package db

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// silentTicks is how many ticks may pass with no byte from the database. Counting ticks, and not
// time, leaves out any stretch in which this process was the one that stood still.
const silentTicks = 10

// WatchTick gives a database five seconds to answer, which is time enough to replace a lost connection.
const WatchTick = 500 * time.Millisecond

var errSilent = errors.New("the database has stopped answering")

// Watcher makes a database that hangs look like one that is down, for which every caller is ready.
// When nothing has arrived on any connection for a while, it closes them all, and refuses new ones
// until its own ping is answered. Cancelling contexts would not do: a commit heeds none.
type Watcher struct {
	// pings connects outside the pools, so that one that is exhausted is not taken for silence.
	pings *pgconn.Config
	dial  pgconn.DialFunc
	// quiet counts the ticks since a byte last arrived.
	quiet atomic.Int64
	// open is the set of the pools' connections.
	open sync.Map
}

// watch puts the connections that config makes under a watcher.
func watch(config *pgconn.Config) *Watcher {
	w := &Watcher{pings: config.Copy(), dial: config.DialFunc}
	w.pings.DialFunc, config.DialFunc = w.dialAndListen, w.dialUnlessSilent
	return w
}

// Run watches until ctx is done.
func (w *Watcher) Run(ctx context.Context, tick time.Duration, log *slog.Logger) {
	var pinging sync.WaitGroup
	defer pinging.Wait()
	pinging.Go(func() {
		for pause(ctx, tick) {
			w.pingUntilFailure(ctx, tick)
		}
	})
	for wasSilent := false; pause(ctx, tick); {
		silent := w.quiet.Add(1) >= silentTicks
		switch {
		case silent && !wasSilent:
			log.ErrorContext(ctx, "the database has stopped answering; calls are refused until it does")
			for conn := range w.open.Range {
				_ = conn.(net.Conn).Close()
			}
		case wasSilent && !silent:
			log.InfoContext(ctx, "the database answers again")
		}
		wasSilent = silent
	}
}

// pingUntilFailure only gives the database something to answer. A refusal will do as well as any.
func (w *Watcher) pingUntilFailure(ctx context.Context, tick time.Duration) {
	conn, err := pgconn.ConnectConfig(ctx, w.pings)
	if err != nil {
		return
	}
	defer func() { _ = conn.Close(ctx) }()
	for err == nil && pause(ctx, tick) {
		ping, cancel := context.WithTimeout(ctx, tick*silentTicks/2)
		err = conn.Ping(ping)
		cancel()
	}
}

func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func (w *Watcher) dialAndListen(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := w.dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &watchedConn{Conn: conn, watcher: w}, nil
}

func (w *Watcher) dialUnlessSilent(ctx context.Context, network, address string) (net.Conn, error) {
	if w.quiet.Load() >= silentTicks {
		return nil, errSilent
	}
	conn, err := w.dialAndListen(ctx, network, address)
	if err == nil {
		w.open.Store(conn, nil)
	}
	return conn, err
}

type watchedConn struct {
	net.Conn
	watcher *Watcher
}

func (c *watchedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.watcher.quiet.Store(0)
	}
	return n, err
}

func (c *watchedConn) Close() error {
	c.watcher.open.Delete(c)
	return c.Conn.Close()
}
