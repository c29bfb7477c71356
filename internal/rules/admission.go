package rules

import (
	"math"
	"strconv"

	"cadence/api/op"
)

// Ceiling is a limit on vCPU, counted in thousandths, and what is in flight against it.
type Ceiling struct {
	// Limit is nil if none is set.
	Limit    *int64
	InFlight int64
}

// Free returns what the ceiling has left.
func (c Ceiling) Free() int64 {
	if c.Limit == nil {
		return math.MaxInt64
	}
	return *c.Limit - c.InFlight
}

// Room is what a space has to admit leases into.
type Room struct {
	Archived        bool
	Space, Instance Ceiling
}

// Free returns the size of the largest lease that fits.
func (r Room) Free() int64 { return min(r.Space.Free(), r.Instance.Free()) }

// Queued is a pending lease in its pool's queue.
type Queued struct {
	Millicpus int64
	// Behind is true while an earlier worker of the pool has yet to stop at the same subject.
	Behind     bool
	PoolID     int64
	PoolName   string
	PoolPaused bool
	PoolSize   int32
	PoolInUse  int64
	External   bool
	// Outage is set while a pool that waits for LLM tokens has none for this lease.
	Outage *TokenOutage
}

// Wait is a reason that a lease is not admitted, with the timeline entry that records it.
type Wait struct {
	Reason
	Entry op.EntryKind
	Data  op.EntryData
}

// Obstacles says what keeps the lease from being admitted. It may be if there are none.
func (q Queued) Obstacles(room Room) []Wait {
	var waits []Wait
	if room.Archived {
		waits = append(waits, q.wait(op.WaitingOnArchivedSpace, archivedSpace()))
	}
	if q.PoolPaused {
		waits = append(waits, q.wait(op.WaitingOnPausedPool,
			stuck(PausedPool, "pool %s is paused", q.PoolName).fixedBy("pools_update", "id", text(q.PoolID), "paused", "false")))
	}
	if q.Behind {
		waits = append(waits, q.wait(op.WaitingOnPreviousLease,
			passing(PreviousLease, "an earlier worker of pool %s has yet to stop here", q.PoolName)))
	}
	if q.Outage != nil {
		waits = append(waits, q.llmTokenWait())
	}
	if q.PoolInUse >= int64(q.PoolSize) {
		wait := q.wait(op.WaitingOnCeiling, passing(PoolCeiling, "pool %s is at its size of %d", q.PoolName, q.PoolSize).
			needingPerson(q.PoolSize == 0).fixedBy("pools_update", "id", text(q.PoolID), "size", text(q.PoolInUse+1)))
		wait.Data.Ceiling, wait.Data.Limit = "pool", &q.PoolSize
		waits = append(waits, wait)
	}
	if q.Millicpus > room.Space.Free() {
		wait := q.vcpuWait(SpaceCeiling, "space", room.Space)
		enough := strconv.FormatFloat(VCPUs(room.Space.InFlight+q.Millicpus), 'f', -1, 64)
		wait.Reason = wait.fixedBy("spaces_update", "max_vcpus", enough)
		waits = append(waits, wait)
	}
	if q.Millicpus > room.Instance.Free() {
		wait := q.vcpuWait(InstanceCeiling, "instance", room.Instance)
		wait.Message += "; the server's CADENCE_MAX_VCPUS sets that ceiling"
		waits = append(waits, wait)
	}
	return waits
}

// Waits says why the lease is still pending: its obstacles, or else that no worker has asked for it.
func (q Queued) Waits(room Room) []Wait {
	waits := q.Obstacles(room)
	if len(waits) > 0 || !q.External {
		return waits
	}
	reason := passing(NoWorker, "no worker of external pool %s has asked for the lease", q.PoolName)
	reason.Command = "cadence worker run --pool " + text(q.PoolID)
	// A worker that is busy with another lease will come back for this one.
	return []Wait{q.wait(op.WaitingOnWorker, reason.needingPerson(q.PoolInUse == 0))}
}

func (q Queued) wait(entry op.EntryKind, reason Reason) Wait {
	return Wait{Reason: reason, Entry: entry, Data: op.EntryData{Summary: "waiting: " + reason.Message}}
}

func (q Queued) vcpuWait(code, name string, ceiling Ceiling) Wait {
	limit, needed, inFlight := VCPUs(*ceiling.Limit), VCPUs(q.Millicpus), VCPUs(ceiling.InFlight)
	wait := q.wait(op.WaitingOnCeiling,
		passing(code, "pool %s needs %g vCPU, and the %s has %g of its %g in use", q.PoolName, needed, name, inFlight, limit).
			needingPerson(needed > limit))
	wait.Data.Ceiling = name
	wait.Data.LimitVCPUs, wait.Data.NeededVCPUs, wait.Data.InFlightVCPUs = &limit, &needed, &inFlight
	return wait
}

// VCPUs converts thousandths of a vCPU, in which sums are exact, to what users see.
func VCPUs(millicpus int64) float64 { return float64(millicpus) / 1000 }

// Millicpus converts vCPU to thousandths.
func Millicpus(vcpus float64) int64 { return int64(math.Round(vcpus * 1000)) }
