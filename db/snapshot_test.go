package db_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/db"
)

func TestASnapshotSeesOneMomentUntilItEnds(t *testing.T) {
	l := newLedger(t)
	ctx, end, err := l.store.Snapshot(t.Context())
	require.NoError(t, err)
	defer end()
	_, err = l.store.Reads.Exec(ctx, "INSERT INTO spaces (key, name, created_at) VALUES ('OPS', 'Operations', now())")
	require.NoError(t, err)
	due := func(q *db.Queries) int {
		rows, err := q.SpaceIDsWithDueWork(ctx, time.Now())
		require.NoError(t, err)
		return len(rows)
	}
	reader := l.store.Reader()
	assert.Zero(t, due(reader.Replanned()))

	require.NoError(t, l.add(1))
	require.NoError(t, l.Commit(t.Context()))
	_, endInner, err := l.store.Snapshot(ctx)
	require.NoError(t, err)
	endInner()
	assert.Zero(t, due(reader))
	assert.Zero(t, due(reader.Replanned()))

	end()
	assert.Equal(t, 1, due(reader))
	assert.Zero(t, l.store.Reads.Stat().AcquiredConns())
}
