package bench

import (
	"encoding/json"
	"net/url"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/e2e/rig"
	"cadence/internal/runtime/docker/dockertest"
	"cadence/internal/testkit"
)

// BenchmarkHandover times one task at a time, with a worker already waiting and the server at rest.
func BenchmarkHandover(b *testing.B) {
	p := newPlant(b)
	pools := p.line("dev", []string{"build", "review", "done"})
	timeHandovers(p, pools, p.take, "")
	timeHandovers(p, pools, p.takeInTwoCalls, ", claiming in a second call")
}

func timeHandovers(p plant, pools []op.Pool, take func(op.Pool) *testkit.Worker, how string) {
	const rest = 60 * time.Millisecond
	handOver := func(to op.Pool, trigger func()) (*testkit.Worker, time.Duration) {
		var worker *testkit.Worker
		claimed := make(chan time.Time)
		go func() {
			worker = take(to)
			claimed <- time.Now()
		}()
		time.Sleep(rest)
		began := time.Now()
		trigger()
		took := (<-claimed).Sub(began)
		return worker, took
	}
	var onward timings
	report("Task created to claimed"+how, "%v", sample(100, func() time.Duration {
		builder, first := handOver(pools[0], func() { p.NewTask("dev") })
		reviewer, second := handOver(pools[1], func() { builder.Succeed() })
		reviewer.Succeed()
		onward = append(onward, second)
		return first
	}))
	slices.Sort(onward)
	report("Report to the next stage's claim"+how, "%v", onward)
}

// BenchmarkLeases measures the floor before and after, since a machine's speed can drift meanwhile.
func BenchmarkLeases(b *testing.B) {
	floor := floorRate(b)
	const total = 1000
	p := newPlant(b)
	pool := p.line("dev", []string{"work", "done"})[0]
	began := time.Now()
	answered := timed(func() {
		together(total, func(int) {
			p.NewTask("dev")
			p.take(pool).Succeed()
		})
	})
	p.awaitTemporal()
	rig.Await(b, "every workflow to close", func() int { return p.countWorkflows("ExecutionStatus = 'Completed'") },
		func(count int) bool { return count == total })
	rate := total / p.lastClose().Sub(began).Seconds()
	floor = (floor + floorRate(b)) / 2
	report("Whole leases, until their workflows close", "%.0f/s, %.0f%% of the floor's %.0f/s", rate, 100*rate/floor, floor)
	// One that starts after its lease has ended has a short history, and costs less than the floor's.
	report("Of those workflows, started before the report", "%d of %d", p.countWorkflows("HistoryLength > 8"), total)
	report("Whole leases, until their reports are answered", "%.0f/s", total/answered.Seconds())
}

func floorRate(b *testing.B) float64 {
	output, err := exec.Command(rig.Binary("floor")).Output()
	require.NoError(b, err)
	rate, err := strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
	require.NoError(b, err)
	return rate
}

func (p plant) askAboutLeases[Reply any](path, filter string) (reply Reply) {
	query := url.QueryEscape("WorkflowType = 'Lease' AND " + filter)
	require.NoError(p.T, json.Unmarshal([]byte(p.server.Temporal(p.T, path+"?query="+query)), &reply))
	return reply
}

func (p plant) countWorkflows(filter string) int {
	type reply struct {
		Count int `json:"count,string"`
	}
	return p.askAboutLeases[reply]("/workflow-count", filter).Count
}

// lastClose is when the last workflow closed, which Temporal's lists show up to a second later.
func (p plant) lastClose() time.Time {
	type newestFirst struct {
		Executions []struct{ CloseTime time.Time }
	}
	return p.askAboutLeases[newestFirst]("/workflows", "ExecutionStatus = 'Completed'").Executions[0].CloseTime
}

func BenchmarkHeartbeats(b *testing.B) {
	const total = 50_000
	p := newPlant(b)
	pool := p.line("dev", []string{"work", "done"})[0]
	workers := make([]*testkit.Worker, clients)
	for i := range workers {
		p.NewTask("dev")
		workers[i] = p.take(pool)
	}
	p.awaitTemporal()
	took := timed(func() {
		together(total, func(i int) { workers[i%clients].Do(op.LeaseHeartbeat, op.Heartbeat{}) })
	})
	report("Heartbeats", "%.0f/s", total/took.Seconds())
}

// BenchmarkContainer compares the time until a command has printed, by the kernel's uptime.
func BenchmarkContainer(b *testing.B) {
	engine := dockertest.Connect(b)
	image := engine.Busybox(b)
	p := newPlant(b)
	install := p.server.InstallID(b)
	b.Cleanup(func() { engine.Purge(b, install) })
	p.CLI("images", "register", "--ref", image, "--name", "busybox")
	const command = "cat /proc/uptime"
	p.line("dev", []string{"work", "done"}, testkit.InContainers, testkit.Pinning(p.Runner("clock", func(v *op.VersionFields) {
		v.ImageID, v.Command = op.Set(op.Ref("busybox")), op.Set(command)
	})))
	untilPrinted := func(run func() string) time.Duration {
		uptime := func(text string) time.Duration {
			since, err := time.ParseDuration(strings.Fields(text)[0] + "s")
			require.NoError(b, err)
			return since
		}
		before, err := exec.Command("sh", "-c", command).Output()
		require.NoError(b, err)
		return uptime(run()) - uptime(string(before))
	}

	throughCadence := func() time.Duration {
		defer rig.Await(b, "teardown", func() []string { return engine.Leftovers(b, install) }, func(left []string) bool { return len(left) == 0 })
		return untilPrinted(func() string {
			task := p.NewTask("dev")
			follow := op.LogQuery{ID: task.ActiveLeases[0].ID, WaitSeconds: 60}
			return p.Admin.Do(op.LeasesLogs, follow).Text
		})
	}
	byHand := func() time.Duration {
		name := "bench-" + install
		defer func() { require.NoError(b, exec.Command("docker", "network", "rm", name).Run()) }()
		return untilPrinted(func() string {
			require.NoError(b, exec.Command("docker", "network", "create", name).Run())
			output, err := exec.Command("docker", "run", "--rm", "--init", "--network", name, "--cpus", "1", "--memory", "2g",
				"--pids-limit", "4096", image, "sh", "-c", command).Output()
			require.NoError(b, err)
			return string(output)
		})
	}
	bare, ours := sampleInTurn(25, byHand, throughCadence)
	report("Task created to its command running in a container", "p50 %v, %.2f times the %v of docker network create and docker run",
		ours.percentile(50), float64(ours.percentile(50))/float64(bare.percentile(50)), bare.percentile(50))
}
