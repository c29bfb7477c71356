package bench

import (
	"flag"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/testkit"
)

var manyTasks = flag.Int("tasks", 1_000_000, "how many tasks the large board has; one in fifty has a pending lease")

type probe struct {
	name    string
	measure func() time.Duration
}

func call[In, Out any](p plant, name string, operation op.Op[In, Out], in In) probe {
	return probe{name, func() time.Duration { return timed(func() { p.Admin.Do(operation, in) }) }}
}

// BenchmarkScale has a small and a large server take turns.
func BenchmarkScale(b *testing.B) {
	small, large := probesAt(b, 1000), probesAt(b, *manyTasks)
	for i, probe := range large {
		few, many := sampleInTurn(40, small[i].measure, probe.measure)
		report(fmt.Sprintf("At %d tasks: %s", *manyTasks, probe.name), "%v: %.1f times the %v at 1000",
			many, float64(many.percentile(50))/float64(few.percentile(50)), few.percentile(50))
	}
}

func probesAt(b *testing.B, tasks int) []probe {
	p := newPlant(b)
	pool := p.line("dev", []string{"work", "done"})[0]
	database := p.server.Database(b)
	_, err := database.Exec(b.Context(), testkit.SeedHistory, tasks, 50)
	require.NoError(b, err)
	for _, upkeep := range []string{"VACUUM ANALYZE", "CHECKPOINT"} {
		_, err = database.Exec(b.Context(), upkeep)
		require.NoError(b, err)
	}
	store, err := db.Open(b.Context(), database.Config().ConnString())
	require.NoError(b, err)
	b.Cleanup(store.Close)
	sweeper, err := engine.New(b.Context(), store, engine.Config{HeartbeatTimeout: 2 * time.Minute, ClaimTimeout: 10 * time.Minute, Log: slog.Default(), Clock: time.Now})
	require.NoError(b, err)

	waiting := op.TaskRef{ID: op.Ref(p.Space.Space + "-1000")}
	// Temporal's work for the call before is left to finish, since that does not depend on size.
	rested := func(do func()) time.Duration {
		time.Sleep(50 * time.Millisecond)
		return timed(do)
	}
	create := func() time.Duration { return rested(func() { p.NewTask("dev") }) }
	admit := func() time.Duration {
		var worker *testkit.Worker
		p.NewTask("dev")
		defer func() { worker.Succeed() }()
		return rested(func() { worker = p.take(pool) })
	}
	succeed := func() time.Duration {
		p.NewTask("dev")
		worker := p.take(pool)
		return rested(func() { worker.Succeed() })
	}
	// The ceiling stays, so its probes come last.
	setCeiling := sync.OnceFunc(func() {
		p.Admin.Do(op.SpacesUpdate, op.SpaceUpdate{MaxVCPUs: op.Set(8.0)})
		p.awaitEmpty("due_admissions")
	})
	underCeiling := func(name string, measure func() time.Duration) probe {
		return probe{name + ", under a ceiling", func() time.Duration { setCeiling(); return measure() }}
	}
	return []probe{
		call(p, "board", op.WorkflowsBoard, op.BoardQuery{ID: "dev"}),
		call(p, "tasks", op.TasksList, op.TaskFilter{}),
		call(p, "tasks at a stage", op.TasksList, op.TaskFilter{StageID: "work", Limit: 20}),
		call(p, "tasks with a label", op.TasksList, op.TaskFilter{Label: "team-7", Limit: 10}),
		call(p, "held tasks", op.TasksList, op.TaskFilter{Held: new(true)}),
		call(p, "search, common word", op.TasksList, op.TaskFilter{Q: "exporter"}),
		call(p, "search, rare word", op.TasksList, op.TaskFilter{Q: "c4ca4238"}),
		call(p, "search, absent word", op.TasksList, op.TaskFilter{Q: "zebra"}),
		call(p, "search, two letters", op.TasksList, op.TaskFilter{Q: "zq"}),
		call(p, "leases", op.LeasesList, op.LeaseFilter{}),
		call(p, "pools", op.PoolsGet, op.ByID{ID: op.ID(pool.ID)}),
		call(p, "explain", op.TasksExplain, waiting),
		call(p, "timeline", op.TasksTimeline, op.TimelineQuery{TaskRef: waiting}),
		{"create", create}, {"admission and claim", admit}, {"report", succeed},
		{"sentinel sweep", func() time.Duration { return timed(func() { require.NoError(b, sweeper.SweepTasks(b.Context())) }) }},
		{"sentinel sweep, with 100 tasks due", func() time.Duration {
			_, err := database.Exec(b.Context(), "UPDATE tasks SET review_at = now() WHERE id <= 100")
			require.NoError(b, err)
			return timed(func() { require.NoError(b, sweeper.SweepTasks(b.Context())) })
		}},
		{"lease sweep", func() time.Duration { return timed(func() { require.NoError(b, sweeper.SweepLeases(b.Context())) }) }},
		underCeiling("create", create), underCeiling("admission and claim", admit), underCeiling("report", succeed),
	}
}
