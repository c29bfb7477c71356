package github

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/testkit"
)

func TestALongSyncSeesRulesThatWereAddedSinceItBegan(t *testing.T) {
	t.Parallel()
	k := testkit.New(t)
	k.Workflow("dev", "review", "done")
	ctx, code, id := t.Context(), k.Check("ci").Code, op.ID(k.NewTask("dev").ID)
	space, err := k.Engine.Reader().SpaceGet(ctx, k.Scalar[int64]("SELECT id FROM spaces"))
	require.NoError(t, err)
	r := &run{Syncer: &Syncer{Engine: k.Engine}, space: space}
	awaited := func() []string {
		tx := r.read()
		task, err := tx.Task(ctx, id)
		require.NoError(t, err)
		codes, err := tx.AwaitedChecks(ctx, task)
		require.NoError(t, err)
		return codes
	}

	assert.Empty(t, awaited())
	k.CreateCheck("review", code)
	assert.Equal(t, []string{code}, awaited())
}
