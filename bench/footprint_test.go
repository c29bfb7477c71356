package bench

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/e2e/rig"
	"cadence/internal/testkit"
)

var soak = flag.Duration("soak", 10*time.Minute, "how long to keep 5,000 leases running")

// usage returns a Linux process's resident megabytes and the CPU time that it has used.
func usage(b *testing.B, pid int) (megabytes int, cpu time.Duration) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	require.NoError(b, err)
	field := func(n int) int {
		value, err := strconv.Atoi(strings.Fields(string(stat))[n-1])
		require.NoError(b, err)
		return value
	}
	const user, system, residentPages, tick = 14, 15, 24, 10 * time.Millisecond
	return field(residentPages) * os.Getpagesize() / 1e6, time.Duration(field(user)+field(system)) * tick
}

// BenchmarkFootprintOfServer runs the demo. Its schedule adds a task every half minute, so it is
// idle, with its workers waiting, only once that has been put off.
func BenchmarkFootprintOfServer(b *testing.B) {
	server := rig.Own(b)
	server.Command = "demo"
	require.NoError(b, server.Start())
	rig.Await(b, "the demo to be set up", server.Log, func(log string) bool { return strings.Contains(log, "Ctrl-C stops the demo") })
	admin := testkit.Remote(b, server.URL, server.Token(), "DEMO").Admin
	awaitRest := func() {
		rig.Await(b, "the demo's tasks to come to rest", func() []op.Lease { return admin.Do(op.LeasesList, op.LeaseFilter{Active: true}).Items },
			func(active []op.Lease) bool { return len(active) == 0 })
	}
	awaitRest()
	require.NoError(b, server.Interrupt())
	report("Ready after a restart", "%v", timed(func() { require.NoError(b, server.Start()) }).Round(10*time.Millisecond))

	watch := func(what string) {
		const settling, window = 5 * time.Second, time.Minute
		time.Sleep(settling)
		awaitRest()
		_, before := usage(b, server.PID())
		time.Sleep(window)
		megabytes, after := usage(b, server.PID())
		report(what, "%.1f%% of a core, %d MB", 100*float64(after-before)/float64(window), megabytes)
	}
	watch("cadenced, running the demo's two tasks a minute")
	admin.Do(op.ScheduledRulesUpdate, op.ScheduledRuleUpdate{
		ID: "trickle", EverySeconds: new(int32(3600)),
	})
	watch("cadenced, idle with the demo's configuration")
}

func BenchmarkFootprintOfClient(b *testing.B) {
	p := newPlant(b)
	pool := p.line("dev", []string{"work", "done"}, testkit.Pinning(p.Runner("sleeper", func(v *op.VersionFields) { v.Command = op.Set("sleep 600") })))[0]
	worker := p.Work(pool.ID)
	p.AwaitLease(p.NewTask("dev"), 0, op.LeaseRunning)
	megabytes, _ := usage(b, worker.Process.Pid)
	file, err := os.Stat(rig.Binary("cadence"))
	require.NoError(b, err)
	start := sample(50, func() time.Duration {
		return timed(func() { require.NoError(b, exec.Command(rig.Binary("cadence"), "version").Run()) })
	})
	report("cadence", "starts in %v, %d MB on disk, %d MB supervising", start.percentile(50), file.Size()/1e6, megabytes)
}

// BenchmarkSoak keeps 5,000 leases beating as their payloads ask, until the cap kills them.
func BenchmarkSoak(b *testing.B) {
	const leases, interval = 5000, 15 * time.Second
	ramp := *soak / 5
	p := newPlant(b)
	pool := p.line("dev", []string{"work", "done"}, func(in *op.PoolCreate) { in.MaxLifetimeSeconds = op.Set(int32((ramp + *soak).Seconds())) })[0]

	var beating sync.WaitGroup
	var failedBeats atomic.Int64
	beats, ended := make([]timings, leases), make([]op.Lease, leases)
	for i := range leases {
		pace := time.After(ramp / leases)
		p.NewTask("dev")
		worker := p.take(pool)
		beating.Go(func() {
			for err := error(nil); !op.HasCode(err, op.CodeLeaseEnded); {
				time.Sleep(interval)
				beats[i] = append(beats[i], timed(func() { _, err = worker.Try(op.LeaseHeartbeat, op.Heartbeat{}) }))
				if err != nil && !op.HasCode(err, op.CodeLeaseEnded) {
					failedBeats.Add(1)
				}
			}
			ended[i] = p.Lease(worker.Lease.ID)
		})
		<-pace
	}
	beating.Wait()

	var lateness timings
	for _, lease := range ended {
		if lease.State == op.LeaseKilled {
			lateness = append(lateness, lease.EndedAt.Sub(*lease.ExpiresAt))
		}
	}
	report(fmt.Sprint("5000 leases for ", *soak), "%d lost, %d heartbeats failed, p99 %v, latest kill %v after its cap, at most %d MB",
		leases-len(lateness), failedBeats.Load(), timings(slices.Sorted(slices.Values(slices.Concat(beats...)))).percentile(99),
		slices.Max(lateness).Round(time.Millisecond), peakMegabytes(b, p.server.PID()))
}

func peakMegabytes(b *testing.B, pid int) int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	require.NoError(b, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	kibibytes, err := strconv.Atoi(strings.Fields(rest)[0])
	require.NoError(b, err)
	return kibibytes << 10 / 1e6
}
