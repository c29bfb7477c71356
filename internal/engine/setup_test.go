package engine_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/engine"
	"cadence/internal/ops/fleet"
	"cadence/internal/pipeline"
	"cadence/internal/testkit"
)

func TestAChangeToTheSetupReachesEveryReplicaAtOnce(t *testing.T) {
	t.Parallel()
	k := testkit.New(t)
	other, err := engine.New(t.Context(), k.Engine.Store, k.Engine.Config)
	require.NoError(t, err)
	replicas := []*pipeline.Pipeline{k.Pipeline, pipeline.New(other)}
	pool := k.Pool("crew")
	k.Workflow("dev", "work", "done")
	afterChanging := func(change func()) op.Task {
		k.NewTask("dev")
		k.Pipeline = replicas[1]
		change()
		k.Pipeline = replicas[0]
		return k.NewTask("dev")
	}

	assert.Len(t, afterChanging(func() { k.Assign("work", pool.ID) }).ActiveLeases, 1)
	renamed := afterChanging(func() { k.Exec("UPDATE stages SET key = 'toil' WHERE key = 'work'") })
	assert.Equal(t, "created at toil", k.Entries(renamed, op.TaskCreated)[0].Data.Summary)
}

func TestAChangeToTheSetupIsSeenByItsTransactionAndForgottenIfUndone(t *testing.T) {
	t.Parallel()
	k := testkit.New(t)
	ctx, id := t.Context(), op.ID(k.Pool("crew", testkit.Sized(1)).ID)
	spaceID := k.Scalar[int64]("SELECT id FROM spaces")
	hasSize := func(tx *engine.Tx, want int32) {
		pool, err := tx.Pool(ctx, id)
		require.NoError(t, err)
		assert.Equal(t, want, pool.Size)
	}
	undone := errors.New("undone")
	resize := func(tx *engine.Tx, size int32) error {
		_, err := fleet.UpdatePool(ctx, tx, op.PoolUpdate{ID: id, Size: &size})
		require.NoError(t, err)
		hasSize(tx, size)
		return undone
	}

	require.ErrorIs(t, k.Engine.AsSystem(ctx, spaceID, func(tx *engine.Tx) error {
		hasSize(tx, 1)
		_, err := tx.Attempt(ctx, func() error { return resize(tx, 2) })
		require.NoError(t, err)
		hasSize(tx, 1)
		return resize(tx, 3)
	}), undone)
	require.NoError(t, k.Engine.AsSystem(ctx, spaceID, func(tx *engine.Tx) error {
		hasSize(tx, 1)
		return nil
	}))
}
