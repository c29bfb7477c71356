package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
	"cadence/internal/testkit"
)

// rowsRead counts the rows and index entries that the database has read so far.
func rowsRead(k *testkit.Kit) int64 {
	k.FlushStatistics()
	return k.Scalar[int64](`SELECT (SELECT sum(seq_tup_read) FROM pg_stat_user_tables) + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes)`)
}

func TestWorkingATaskReadsNeitherTheHistoryNorTheQueue(t *testing.T) {
	t.Parallel()
	const history = 15_000
	for name, state := range map[string]struct {
		oneWaitsIn int
		then       string
	}{
		"with statistics of a long queue":        {3, "VACUUM ANALYZE"},
		"with plans kept from an empty database": {history + 1, "SELECT"},
	} {
		t.Run(name, func(t *testing.T) {
			k := testkit.New(t)
			pool := k.Pool("crew", testkit.Sized(10))
			k.Workflow("dev", "work", "done")
			k.Assign("work", pool.ID)
			k.Sentinel("work", op.NoneRequired, "done")
			workATask(k, pool)
			k.Exec(testkit.SeedHistory, history, state.oneWaitsIn)
			k.Exec(state.then)

			before := rowsRead(k)
			workATask(k, pool)
			assert.Less(t, rowsRead(k)-before, int64(1000))
		})
	}
}

func workATask(k *testkit.Kit, pool op.Pool) {
	task := op.TaskRef{ID: op.Ref(k.NewTask("dev").Key)}
	worker := k.Start(pool.ID)
	worker.Do(op.LeaseHeartbeat, op.Heartbeat{})
	worker.Succeed()
	k.Admin.Do(op.TasksExplain, task)
	k.Admin.Do(op.TasksTransition, op.TaskTransition{TaskRef: task, ToStageID: "done"})
	k.Admin.Do(op.TasksResolve, op.TaskResolve{TaskRef: task})
	k.Sweep()
}
