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
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/e2e/rig"
	. "cadence/internal/testkit"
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

func BenchmarkFootprint(b *testing.B) {
	p := newPlant(b)
	pool := p.line("dev", []string{"work", "done"}, Pinning(p.Runner("sleeper", func(v *op.VersionFields) { v.Command = op.Set("sleep 600") })))[0]
	require.NoError(b, p.server.Interrupt())
	report("Ready after a restart", "%v", timed(func() { require.NoError(b, p.server.Start()) }).Round(10*time.Millisecond))

	worker := p.Work(pool.ID)
	time.Sleep(5 * time.Second)
	const idle = 30 * time.Second
	_, before := usage(b, p.server.PID())
	time.Sleep(idle)
	megabytes, after := usage(b, p.server.PID())
	report("cadenced, idle with a worker waiting", "%.1f%% of a core, %d MB", 100*float64(after-before)/float64(idle), megabytes)

	p.AwaitLease(p.NewTask("dev"), 0, op.LeaseRunning)
	megabytes, _ = usage(b, worker.Process.Pid)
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
	p := newPlant(b)
	pool := p.line("dev", []string{"work", "done"}, func(in *op.PoolCreate) { in.MaxLifetimeSeconds = op.Set(int32(soak.Seconds())) })[0]

	var beating sync.WaitGroup
	beats, ended := make([]timings, leases), make([]op.Lease, leases)
	for i := range leases {
		pace := time.After(*soak / 5 / leases)
		p.NewTask("dev")
		worker := p.take(pool)
		beating.Go(func() {
			for err := error(nil); !op.HasCode(err, op.CodeLeaseEnded); {
				time.Sleep(interval)
				beats[i] = append(beats[i], timed(func() { _, err = Try(worker.Actor, op.LeaseHeartbeat, op.Heartbeat{}) }))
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
	megabytes, _ := usage(b, p.server.PID())
	report(fmt.Sprint("5000 leases for ", *soak), "%d lost, heartbeat p99 %v, latest kill %v after its cap, %d MB", leases-len(lateness),
		timings(slices.Sorted(slices.Values(slices.Concat(beats...)))).percentile(99), slices.Max(lateness).Round(time.Millisecond), megabytes)
}
