package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/testkit"
)

// rowsRead counts the rows and index entries that the database has read so far.
func rowsRead(t *testing.T, k *testkit.Kit) int64 {
	// A connection hands in its counts when it closes.
	store := k.Engine.Store
	store.Writes.Reset()
	store.Pulses.Reset()
	store.Reads.Reset()
	const alone = `SELECT count(*) = 1 FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'`
	require.Eventually(t, func() bool { return testkit.Scalar[bool](k, alone) }, time.Minute, 10*time.Millisecond)
	return testkit.Scalar[int64](k, `SELECT (SELECT sum(seq_tup_read) FROM pg_stat_user_tables) + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes)`)
}

func TestWorkingATaskReadsNeitherTheHistoryNorTheQueue(t *testing.T) {
	t.Parallel()
	const history, waiting = 15_000, 5_000
	k := testkit.New(t)
	pool := k.Pool("crew", testkit.Sized(10))
	k.Workflow("dev", "work", "done")
	k.Assign("work", pool.ID)
	k.Sentinel("work", op.NoneRequired, "done")
	k.Exec(testkit.SeedHistory, history, history/waiting)
	k.Exec("VACUUM ANALYZE")

	before := rowsRead(t, k)
	task := k.NewTask("dev")
	worker := k.Start(pool.ID)
	testkit.Do(worker.Actor, op.LeaseHeartbeat, op.Heartbeat{})
	worker.Succeed()
	testkit.Do(k.Admin, op.TasksExplain, testkit.TaskRef(task))
	testkit.Do(k.Admin, op.TasksTransition, op.TaskTransition{TaskRef: testkit.TaskRef(task), ToStageID: "done"})
	testkit.Do(k.Admin, op.TasksResolve, op.TaskResolve{TaskRef: testkit.TaskRef(task)})
	k.Sweep()
	assert.Less(t, rowsRead(t, k)-before, int64(waiting/5))
}
