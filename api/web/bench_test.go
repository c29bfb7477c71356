package web_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"cadence/api/web/webtest"
)

// BenchmarkBoard draws a board of four stages whose columns are full at every size.
func BenchmarkBoard(b *testing.B) {
	for _, tasks := range []int{100, 10_000, 100_000} {
		s := webtest.New(b)
		s.Workflow("dev", "triage", "build", "review", "done")
		s.Exec(`WITH made AS (
			INSERT INTO tasks (space_id, key, workflow_id, stage_id, labels, properties, created_by, created_at, stage_entered_at, resolution)
			SELECT 1, 'OPS-' || n, 1, n % 4 + 1, '{api}', '{}', 'user:1', now(), now() - n * interval '1s', CASE n % 4 WHEN 3 THEN 'completed' END
			FROM generate_series(1, $1::int) n RETURNING id
		), noted AS (
			INSERT INTO timeline_entries (space_id, task_id, kind, actor, at, data) SELECT 1, id, 'task_created', 'user:1', now(), '{}' FROM made
		)
		INSERT INTO task_texts SELECT id, 'Task ' || md5(id::text), '', 1 FROM made`, tasks)
		s.Exec("VACUUM ANALYZE")
		c := signedIn(s, s.Admin)
		for _, page := range [][2]string{{"board", boardPath}, {"drawer", taskPath}, {"search", boardPath + "?q=c4ca4238"}} {
			b.Run(fmt.Sprint(page[0], "/", tasks), func(b *testing.B) {
				for b.Loop() {
					require.Equal(b, 200, c.send("GET", page[1], "").Code)
				}
			})
		}
		b.Run(fmt.Sprint("changes/", tasks), func(b *testing.B) {
			for b.Loop() {
				require.Equal(b, 200, c.call("changes_wait", ""))
			}
		})
	}
}
