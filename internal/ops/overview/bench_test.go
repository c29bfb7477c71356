package overview_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/testkit"
)

// BenchmarkOverview keeps the window's work at 100 tasks a day, each with a move and a lease, while the history grows.
func BenchmarkOverview(b *testing.B) {
	for _, days := range []int{14, 140, 1400} {
		k := testkit.New(b)
		k.Workflow("dev", "build", "done")
		pool := k.Pool("builders")
		k.Exec(`WITH made AS (
			INSERT INTO tasks (space_id, key, workflow_id, stage_id, labels, properties, created_by, created_at, stage_entered_at, resolution, resolved_at)
			SELECT 1, 'OPS-' || n, 1, 2, '{}', '{}', 'user:1', at - interval '10m', at, 'completed', at
			FROM generate_series($1::int * 100, 1, -1) n, LATERAL (SELECT now() - n * interval '864s' AS at) times RETURNING *
		), noted AS (
			INSERT INTO timeline_entries (space_id, task_id, kind, actor, at, data)
			SELECT 1, id, e.kind, 'user:1', e.at, '{"from_stage_id": 1}'
			FROM made, LATERAL (VALUES ('task_created', created_at), ('task_transitioned', resolved_at)) e (kind, at) ORDER BY e.at
		)
		INSERT INTO leases (space_id, pool_id, worker_version_id, runtime, subject_kind, subject_id, task_id, origin, stay, priority, millicpus,
			created_at, state, attempt, dispatched_at, stopped_at, ended_at)
		SELECT 1, $2, $3, 'external', 'task', id, id, 'rule', 1, 0, 1000, created_at, 'succeeded', 1, created_at, resolved_at, resolved_at FROM made`,
			days, pool.ID, pool.WorkerVersionID)
		k.Exec("VACUUM ANALYZE")
		b.Run(fmt.Sprint(days*100, " tasks"), func(b *testing.B) {
			for b.Loop() {
				require.Greater(b, k.Admin.Do(op.SpacesOverview, op.OverviewQuery{}).Total.Succeeded, int64(1200))
			}
		})
	}
}
