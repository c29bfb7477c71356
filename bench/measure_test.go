// Package bench drives the built server through its public interfaces, with default settings and
// durable commits, and prints a table. `make bench` runs it.
package bench

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/e2e/rig"
	"cadence/internal/testkit"
)

// clients is how many callers the loads have at once.
const clients = 32

var table = tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)

func TestMain(m *testing.M) {
	http.DefaultTransport.(*http.Transport).MaxIdleConnsPerHost = 2 * clients
	status := m.Run()
	_ = table.Flush()
	os.Exit(status)
}

func report(what, format string, args ...any) {
	fmt.Fprintf(table, "%s\t%s\n", what, fmt.Sprintf(format, args...))
}

// timings are sorted.
type timings []time.Duration

func (t timings) percentile(p int) time.Duration {
	return t[(len(t)-1)*p/100].Round(10 * time.Microsecond)
}

func (t timings) String() string {
	return fmt.Sprint("p50 ", t.percentile(50), ", p95 ", t.percentile(95))
}

// sample collects what measure returns, after a few unmeasured runs.
func sample(n int, measure func() time.Duration) timings {
	const warmUp = 5
	all := make(timings, n+warmUp)
	for i := range all {
		all[i] = measure()
	}
	return slices.Sorted(slices.Values(all[warmUp:]))
}

// sampleInTurn alternates two measurements, so that a machine whose speed drifts treats both alike.
func sampleInTurn(n int, first, second func() time.Duration) (firsts, seconds timings) {
	seconds = sample(n, func() time.Duration {
		firsts = append(firsts, first())
		return second()
	})
	return slices.Sorted(slices.Values(firsts[len(firsts)-n:])), seconds
}

func timed(do func()) time.Duration {
	began := time.Now()
	do()
	return time.Since(began)
}

// together has the clients make n calls between them.
func together(n int, call func(i int)) {
	var next atomic.Int64
	var callers sync.WaitGroup
	for range clients {
		callers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				call(i)
			}
		})
	}
	callers.Wait()
}

// plant is a server with one space.
type plant struct {
	rig.Space
	server *rig.Server
	// askers hold the tokens of the pools that line has made.
	askers map[int64]testkit.Actor
}

func newPlant(b *testing.B, settings ...string) plant {
	server := rig.Own(b, settings...)
	require.NoError(b, server.Start())
	return plant{Space: server.NewSpace(b), server: server, askers: map[int64]testkit.Actor{}}
}

// line makes a workflow in which a large pool of its own works each stage but the last.
func (p plant) line(workflow string, stages []string, adjust ...func(*op.PoolCreate)) (pools []op.Pool) {
	made := p.Workflow(workflow, stages...).Stages
	for i, stage := range made[:len(made)-1] {
		pool := p.Pool(workflow+"-"+stage.Key, append([]func(*op.PoolCreate){testkit.Sized(10_000)}, adjust...)...)
		p.Assign(op.ID(stage.ID), pool.ID)
		p.Sentinel(op.ID(stage.ID), op.NoneRequired, op.ID(made[i+1].ID))
		if pools = append(pools, pool); pool.Runtime == op.RuntimeExternal {
			p.askers[pool.ID] = p.PoolToken(pool.ID)
		}
	}
	return pools
}

// take waits for the pool's next lease and claims it in the same call, as `cadence worker run` does.
func (p plant) take(pool op.Pool) *testkit.Worker {
	got := p.askers[pool.ID].Do(op.PoolsAcquire, op.Acquire{ID: op.ID(pool.ID), WaitSeconds: 60, Claim: true})
	return &testkit.Worker{Actor: p.As(*got.Token).In(""), Lease: got.Payload.Lease}
}

// takeInTwoCalls is take for a worker that claims with lease_claim.
func (p plant) takeInTwoCalls(pool op.Pool) *testkit.Worker {
	got := p.askers[pool.ID].Do(op.PoolsAcquire, op.Acquire{ID: op.ID(pool.ID), WaitSeconds: 60})
	worker := &testkit.Worker{Actor: p.As(*got.Token).In("")}
	worker.Lease = worker.Do(op.LeaseClaim, op.LeaseRef{}).Lease
	return worker
}

// awaitTemporal waits until Temporal has been told everything.
func (p plant) awaitTemporal() { p.awaitEmpty("outbox") }

func (p plant) awaitEmpty(table string) {
	database := p.server.Database(p.T)
	defer database.Close()
	for owed := true; owed; time.Sleep(20 * time.Millisecond) {
		require.NoError(p.T, database.QueryRow(p.T.Context(), "SELECT EXISTS (SELECT FROM "+table+")").Scan(&owed))
	}
}
