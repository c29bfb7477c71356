package workflows

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"cadence/activities"
	"cadence/api/op"
	"cadence/internal/engine"
	"cadence/internal/testkit"
	"cadence/workflows/temporaltest"
)

func TestHousekeepingPrunesOnTemporal(t *testing.T) {
	k := testkit.New(t)
	k.Workflow("dev", "work")
	pool := k.Pool("crew")
	k.Assign("work", pool.ID)
	k.NewTask("dev")
	worker := k.Start(pool.ID)
	worker.Do(op.LeaseLog, op.LogChunk{Text: "line\n"})
	lease := worker.Succeed()
	k.Advance(48 * time.Hour)

	connection, err := client.Dial(client.Options{HostPort: temporaltest.Start(t), Logger: log.NewStructuredLogger(k.Engine.Log)})
	require.NoError(t, err)
	defer connection.Close()
	service := &Service{
		Client: connection, Namespace: client.DefaultNamespace, Engine: k.Engine, LeaseSweepInterval: time.Minute,
		Activities: &activities.Activities{Engine: k.Engine, RuntimeQueue: "containers"}, Retention: engine.Retention{LogDays: 1},
	}
	var stop func()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		var err error
		stop, err = service.start(t.Context())
		assert.NoError(c, err)
	}, time.Minute, 100*time.Millisecond)
	defer stop()

	run, err := connection.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{TaskQueue: taskQueue}, Housekeeping)
	require.NoError(t, err)
	require.NoError(t, run.Get(t.Context(), nil))
	assert.Contains(t, k.Admin.Do(op.LeasesLogs, op.LogQuery{ID: lease.ID}).Text, "was pruned")
}
