//go:build linux

package chaos

import (
	"fmt"
	"slices"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"cadence/api/op"
)

// coverage says how hard the run tried the promises that hold by themselves if nothing presses on them.
type coverage struct {
	// PeakVCPUs is the most that the instance had in use at a dispatch under the ceilings.
	PeakVCPUs float64
	// Handovers are the leases that a worker was given in the transaction that minted them.
	Handovers int
	// Survivors are the leases that were at work throughout a long outage, and succeeded.
	Survivors int
	// Containers counts their leases, and ContainerWait is the longest from a dispatch to its claim.
	Containers    int
	ContainerWait time.Duration
}

// handedOverAsMinted relies on a transaction's reading the clock once.
func handedOverAsMinted(lease op.Lease) bool {
	return lease.Runtime == op.RuntimeExternal && lease.CreatedAt.Equal(op.Value(lease.DispatchedAt))
}

func (e *evidence) coverage() (c coverage) {
	for _, load := range e.loadsUnderCeilings(e.turnsByTimeline()) {
		c.PeakVCPUs = max(c.PeakVCPUs, load.inInstance)
	}
	for _, lease := range e.Leases {
		if handedOverAsMinted(lease) {
			c.Handovers++
		}
		if lease.ClaimedAt == nil {
			continue
		}
		if lease.Runtime == op.RuntimeContainer {
			c.Containers, c.ContainerWait = c.Containers+1, max(c.ContainerWait, lease.ClaimedAt.Sub(*lease.DispatchedAt).Round(time.Second))
		}
		if lease.State == op.LeaseSucceeded && slices.ContainsFunc(e.Outages, func(o span) bool {
			return lease.ClaimedAt.Before(o.From) && lease.EndedAt.After(o.To)
		}) {
			c.Survivors++
		}
	}
	return c
}

// resultRow is the run's line for the table of results in docs/reliability.md.
func (e *evidence) resultRow(took time.Duration, found violations) string {
	done, held, violated, leases := 0, 0, 0, map[op.LeaseState]int{}
	for _, task := range e.Tasks {
		if task.Hold != nil {
			held++
		} else if task.Stage.Key == lastStage {
			done++
		}
	}
	for _, lease := range e.Leases {
		leases[lease.State]++
	}
	for _, each := range found {
		violated += len(each)
	}
	return fmt.Sprintf("| `SEED=%d TASKS=%d` | ", *seed, *taskCount) + message.NewPrinter(language.English).Sprintf(
		"%d min %d s | %d, %d | %d, %d, %d, %d | %d | %d |", int(took.Minutes()), int(took.Seconds())%60, done, held,
		leases[op.LeaseSucceeded], leases[op.LeaseFailed], leases[op.LeaseLost], leases[op.LeaseCancelled], e.Dropped, violated)
}
