package engine_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/pipeline"
	"cadence/internal/testkit"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of the random runs")
	runs      = flag.Uint64("runs", 4, "how many random runs to make")
	steps     = flag.Int("steps", 350, "how many steps each random run takes")
)

func TestRandomOperationsKeepEveryPromise(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*runs; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := newWorld(t)
			p := w.player(seed)
			before := w.look()
			for range *steps {
				done := p.play(before, slices.Concat(everydayActs, disruptiveActs))
				w.NoError(w.Engine.SweepTasks(t.Context()))
				after := w.look()
				faults := slices.Concat(done.faults, after.overLimits(before), after.unearned(before, done), after.leftWaiting(), w.unexplained(after))
				w.Empty(faults, "after:\n%s", strings.Join(p.log[max(0, len(p.log)-25):], "\n"))
				before = after
			}
			w.True(slices.ContainsFunc(before.leases, func(l db.Lease) bool { return l.State == op.LeaseSucceeded }), "the run should get work done")
		})
	}
}

func TestTheLimitsHoldWithSixtyFourCallersRacing(t *testing.T) {
	w := newWorld(t)
	var callers sync.WaitGroup
	for seed := range uint64(64) {
		callers.Go(func() {
			p := w.player(seed)
			p.racing = true
			for range 12 {
				now := w.look()
				assert.Empty(t, now.overLimits(board{}))
				assert.Empty(t, p.play(now, everydayActs).faults)
			}
		})
	}
	callers.Wait()
	w.Sweep()
	end := w.look()
	w.NotEmpty(end.leases)
	w.Empty(slices.Concat(end.overLimits(board{}), end.leftWaiting(), w.unexplained(end)))
}

func TestSixtyFourCallersGetExactlyTheRoomThatThereIs(t *testing.T) {
	r := newRig(t, instanceCeiling(5))
	spaces := []*rig{r, r.anotherSpace("WEB")}
	for _, space := range spaces {
		space.Admin.Do(op.PoolsUpdate, op.PoolUpdate{ByID: idOf(space.builder), Size: new(int32(9))})
		space.Assign("build", space.builder)
		space.WIP("dev", 7, "build")
	}
	var created, acquired atomic.Int32
	var callers sync.WaitGroup
	for i := range 64 {
		callers.Go(func() {
			space := spaces[i%2]
			_, err := space.Admin.Try(op.TasksCreate, op.TaskCreate{WorkflowID: "dev", StageID: "build", Title: "x"})
			if !op.HasCode(err, op.CodeWIPLimit) && assert.NoError(t, err) {
				created.Add(1)
			}
			got, err := space.Admin.Try(op.PoolsAcquire, op.Acquire{ByID: idOf(space.builder)})
			if assert.NoError(t, err) && got.Lease != nil {
				acquired.Add(1)
			}
		})
	}
	callers.Wait()
	r.EqualValues(14, created.Load())
	r.EqualValues(5, acquired.Load())
}

// replica is a second server on the rig's database, with connections of its own.
func (r *rig) replica() *testkit.Kit {
	store, err := db.Open(r.T.Context(), r.Engine.Store.Writes.Config().ConnString())
	r.NoError(err)
	r.T.Cleanup(store.Close)
	second, err := engine.New(r.T.Context(), store, r.Engine.Config)
	r.NoError(err)
	k := &testkit.Kit{T: r.T, Space: r.Space, Engine: second, Pipeline: pipeline.New(second)}
	k.Admin = k.As(r.Admin.Token)
	return k
}

func TestEveryTriggerAtOnceOnTwoServersStartsOneWorker(t *testing.T) {
	r := newRig(t)
	pool := r.containers("fleet", 50, 1)
	r.Assign("build", pool)
	servers := []*testkit.Kit{r.Kit, r.replica()}
	for range 5 {
		task := r.at("todo")
		rule, deliver := r.hourly(pool, op.SubjectTask, op.ID(task.ID)), r.inboundDispatch(task, pool)
		var callers sync.WaitGroup
		for _, server := range servers {
			for _, trigger := range []func() error{
				func() error { return errorOf(server.Admin.Try(op.TasksTransition, moveOf(task, "build"))) },
				func() error { return errorOf(server.Admin.Try(op.TasksAssign, assignmentOf(task, pool))) },
				func() error { return server.Engine.Tick(t.Context(), rule, r.Engine.Now().Add(time.Hour)) },
				func() error { return deliver(server.Engine) },
			} {
				callers.Go(func() { assert.NoError(t, trigger()) })
			}
		}
		callers.Wait()
		r.onlyEntry(task, op.LeaseDispatched.Entry())
		r.LessOrEqual(len(r.Leases(task)), 2, "only the stage's entry may queue a successor")
	}
}

func errorOf[T any](_ T, err error) error { return err }
