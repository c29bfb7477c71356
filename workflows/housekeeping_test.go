package workflows

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"cadence/api/op"
	"cadence/internal/engine"
	"cadence/internal/testkit"
)

func TestHousekeepingPrunesOnTemporal(t *testing.T) {
	t.Parallel()
	k := testkit.New(t)
	k.Workflow("dev", "work")
	pool := k.Pool("crew")
	k.Assign("work", pool.ID)
	k.NewTask("dev")
	worker := k.Start(pool.ID)
	worker.Do(op.LeaseLog, op.LogChunk{Text: "line\n"})
	lease := worker.Succeed()
	k.Advance(48 * time.Hour)

	service := newService(t, k)
	service.Retention = engine.Retention{LogDays: 1}
	var stop func()
	soon(t, func(c *assert.CollectT) {
		var err error
		stop, err = service.start(t.Context())
		assert.NoError(c, err)
	})
	defer stop()

	run, err := service.Client.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{TaskQueue: taskQueue}, Housekeeping)
	require.NoError(t, err)
	require.NoError(t, run.Get(t.Context(), nil))
	assert.Contains(t, k.Admin.Do(op.LeasesLogs, op.LogQuery{ID: lease.ID}).Text, "was pruned")
}
