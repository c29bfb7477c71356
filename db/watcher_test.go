package db_test

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/db"
	"cadence/db/dbtest"
)

// The outage tests in package chaos freeze a real server.
func TestPoolsThatAreFullOfSlowStatementsAreNotTakenForSilence(t *testing.T) {
	t.Parallel()
	store, err := db.Open(t.Context(), dbtest.Empty(t))
	require.NoError(t, err)
	defer store.Close()
	ctx, stop := context.WithCancel(t.Context())
	var watching, callers sync.WaitGroup
	defer watching.Wait()
	defer stop()
	const tick = 300 * time.Millisecond
	watching.Go(func() { store.Watcher.Run(ctx, tick, slog.New(slog.NewTextHandler(t.Output(), nil))) })

	for _, pool := range []*pgxpool.Pool{store.Writes, store.Reads, store.Pulses} {
		for range pool.Config().MaxConns {
			callers.Go(func() {
				_, err := pool.Exec(ctx, "SELECT pg_sleep($1)", (15 * tick).Seconds())
				assert.NoError(t, err)
			})
		}
	}
	callers.Wait()
}
