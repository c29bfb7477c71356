// Package testkit gives a test the real pipeline and engine on a database of its own, with a clock
// that the test moves.
package testkit

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"cadence/db"
	"cadence/db/dbtest"
	"cadence/internal/engine"
	"cadence/internal/gitmirror"
	"cadence/internal/keyring"
	"cadence/internal/pipeline"
)

// SpaceKey is the key of the space that New makes.
const SpaceKey = "OPS"

// Kit is one install, with an instance admin and one space.
type Kit struct {
	T     testing.TB
	Admin Actor
	Space string
	// URL is set for a kit that calls a running server. Engine and Pipeline are set for any other.
	URL      string
	Engine   *engine.Engine
	Pipeline *pipeline.Pipeline

	skew atomic.Int64
}

// New makes an install. Its clock runs as the real one does, plus whatever Advance adds.
func New(t testing.TB, adjust ...func(*engine.Config)) *Kit {
	t.Helper()
	store, err := db.Open(context.Background(), dbtest.New(t))
	require.NoError(t, err)
	t.Cleanup(store.Close)
	keys, err := keyring.Parse(keyring.Generate())
	require.NoError(t, err)

	k := &Kit{T: t, Space: SpaceKey}
	config := engine.Config{
		HeartbeatTimeout: 2 * time.Minute, ClaimTimeout: 10 * time.Minute, AbandonedAfter: 3 * time.Minute, SentinelInterval: 30 * time.Second,
		DefaultImage: "busybox", PublicURL: "http://cadence.example.com", Keys: keys, Mirrors: gitmirror.NewCache(t.TempDir()),
		Log:   slog.New(slog.NewTextHandler(t.Output(), nil)),
		Clock: func() time.Time { return time.Now().Add(time.Duration(k.skew.Load())) },
	}
	for _, change := range adjust {
		change(&config)
	}
	k.Engine, err = engine.New(t.Context(), store, config)
	require.NoError(t, err)
	k.Pipeline = pipeline.New(k.Engine)

	token, hash := engine.NewToken(engine.UserTokenPrefix)
	k.Exec(`WITH admin AS (
		INSERT INTO users (email, name, instance_admin, created_at) VALUES ('admin@example.com', 'Admin', true, now()) RETURNING id)
		INSERT INTO api_tokens (name, token_hash, user_id, created_at) SELECT 'test', $1, id, now() FROM admin`, hash)
	k.Exec(`INSERT INTO spaces (key, name, created_at) VALUES ($1, 'Operations', now())`, SpaceKey)
	k.Admin = k.As(token)
	return k
}

// Remote makes a kit that calls a running server as an instance admin, in a space that exists.
func Remote(t testing.TB, url, token, spaceKey string) *Kit {
	k := &Kit{T: t, URL: url, Space: spaceKey}
	k.Admin = k.As(token)
	return k
}

// Advance moves the clock on. Nothing acts on that until Sweep, or the engine's CheckLease.
func (k *Kit) Advance(d time.Duration) { k.skew.Add(int64(d)) }

// Sweep does what the two cron workflows do.
func (k *Kit) Sweep() {
	k.T.Helper()
	require.NoError(k.T, k.Engine.SweepLeases(k.T.Context()))
	require.NoError(k.T, k.Engine.SweepTasks(k.T.Context()))
}

// Exec runs SQL, for fixtures that no operation can make.
func (k *Kit) Exec(sql string, args ...any) {
	k.T.Helper()
	_, err := k.Engine.Store.Writes.Exec(k.T.Context(), sql, args...)
	require.NoError(k.T, err)
}

// Scalar runs SQL that gives one value.
func (k *Kit) Scalar[T any](sql string, args ...any) (value T) {
	k.T.Helper()
	require.NoError(k.T, k.Engine.Store.Reads.QueryRow(k.T.Context(), sql, args...).Scan(&value))
	return value
}

// FlushStatistics has each idle connection report what it has read and written, as it would within seconds.
func (k *Kit) FlushStatistics() {
	store := k.Engine.Store
	for _, pool := range []*pgxpool.Pool{store.Writes, store.Pulses, store.Reads} {
		for _, conn := range pool.AcquireAllIdle(k.T.Context()) {
			_, err := conn.Exec(k.T.Context(), "SELECT pg_stat_force_next_flush()")
			conn.Release()
			require.NoError(k.T, err)
		}
	}
}
