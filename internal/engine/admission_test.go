package engine_test

import (
	"testing"
	"time"

	"cadence/api/op"
	"cadence/internal/testkit"
)

func TestAFullPoolAdmitsByPriorityThenAge(t *testing.T) {
	r := newRig(t)
	pool := r.containers("fleet", 1, 1)
	first, old, young, raised := r.queue(pool), r.queue(pool), r.queue(pool), r.queue(pool)
	urgent := r.queue(pool, func(in *op.TaskCreate) { in.Priority = new(int32(5)) })
	r.Admin.Do(op.TasksUpdate, op.TaskUpdate{TaskRef: testkit.TaskRef(raised), Priority: op.Set(int32(1))})

	ended := r.inContainer(r.lastLease(first)).Succeed()
	r.hasLeases(urgent, op.LeasePending)
	r.stopContainer(ended)
	for _, task := range []op.Task{urgent, raised, old, young} {
		r.Equal(1, r.Scalar[int](`SELECT count(*) FROM leases WHERE state = 'dispatched'`))
		r.Sweep()
		r.finish(task)
	}

	r.Empty(r.Entries(first, op.WaitingOnCeiling))
	data := r.onlyEntry(young, op.WaitingOnCeiling).Data
	r.Equal(op.EntryData{
		Summary: data.Summary, LeaseID: r.lastLease(young).ID, PoolID: pool, Pool: "fleet", Ceiling: "pool", Limit: new(int32(1)),
	}, data)
}

func TestTheSpaceCeilingCountsSidecarsAndReservesNothing(t *testing.T) {
	r := newRig(t)
	r.spaceCeiling(2)
	image := r.Admin.Do(op.ImagesRegister, op.ImageRegister{Ref: "example.com/db:1", Name: "db"})
	withSidecar := r.Runner("large", func(v *op.VersionFields) { v.Services = &[]op.Service{{Name: "db", ImageID: op.ID(image.ID)}} })
	largePool, smallPool := r.Pool("large", testkit.Pinning(withSidecar), testkit.InContainers).ID, r.containers("small", 9, 1)

	first, large, second, third := r.queue(smallPool), r.queue(largePool), r.queue(smallPool), r.queue(smallPool)
	r.hasLeases(large, op.LeasePending)
	r.hasLeases(second, op.LeaseDispatched)
	r.finish(first)
	r.hasLeases(third, op.LeaseDispatched)
	r.finish(second)
	r.hasLeases(large, op.LeasePending)
	r.explains(large, "space_ceiling", false)
	r.finish(third)
	r.hasLeases(large, op.LeaseDispatched)

	data := r.onlyEntry(large, op.WaitingOnCeiling).Data
	r.Equal(op.EntryData{
		Summary: data.Summary, LeaseID: r.lastLease(large).ID, PoolID: largePool, Pool: "large",
		Ceiling: "space", LimitVCPUs: new(2.0), NeededVCPUs: new(1.5), InFlightVCPUs: new(1.0),
	}, data)
}

func TestFreedRoomGoesToTheOldestLeaseOfAnyPool(t *testing.T) {
	r := newRig(t)
	r.spaceCeiling(1)
	one, two := r.containers("one", 9, 1), r.containers("two", 9, 1)
	for _, task := range []op.Task{r.queue(one), r.queue(two), r.queue(one), r.queue(two)} {
		r.finish(task)
	}
}

func TestSpacesTakeTurnsUnderTheInstanceCeiling(t *testing.T) {
	r := newRig(t, instanceCeiling(1))
	other := r.anotherSpace("WEB")
	ours, theirs := r.containers("fleet", 9, 1), other.containers("fleet", 9, 1)
	first, second, third, external := r.queue(ours), other.queue(theirs), r.queue(ours), r.queue(r.builder)
	r.Contains(other.explains(second, "instance_ceiling", false).Message, "CADENCE_MAX_VCPUS")
	data := other.onlyEntry(second, op.WaitingOnCeiling).Data
	r.Equal([]any{"instance", 1.0, 1.0, 1.0}, []any{data.Ceiling, *data.LimitVCPUs, *data.NeededVCPUs, *data.InFlightVCPUs})

	r.finish(first)
	r.Nil(r.Acquire(r.builder), "an asking worker does not take the room that was left to an older lease")
	r.NoError(r.Engine.SweepTasks(t.Context()))
	r.hasLeases(third, op.LeasePending)
	other.finish(second)
	r.NoError(r.Engine.SweepTasks(t.Context()))
	r.finish(third)
	r.Equal(external.ID, *r.Start(r.builder).Lease.TaskID)
}

func TestAPausedPoolAndAnArchivedSpaceEachLeaveOneEntry(t *testing.T) {
	r := newRig(t)
	pool := r.containers("fleet", 1, 1)
	r.Assign("build", pool)
	r.pause(pool, true)
	task := r.at("build")
	r.pause(pool, true)
	r.Admin.Do(op.SpacesArchive, op.InSpace{})
	r.Sweep()
	r.fix(task, "paused_pool", true)
	r.hasLeases(task, op.LeasePending)
	r.fix(task, "archived_space", true)
	r.hasLeases(task, op.LeaseDispatched)
	for _, kind := range []op.EntryKind{op.WaitingOnPausedPool, op.WaitingOnArchivedSpace} {
		data := r.onlyEntry(task, kind).Data
		r.Equal("fleet", data.Pool)
		r.NotEmpty(data.Summary)
	}
}

func TestAnExternalLeaseUsesNothingUntilAWorkerAsks(t *testing.T) {
	r := newRig(t)
	r.spaceCeiling(1)
	external := r.queue(r.builder)
	r.after(48 * time.Hour)
	r.Equal("cadence worker run --pool 1 --space OPS", *r.explains(external, "no_worker", true).Fix)
	contained := r.queue(r.containers("fleet", 1, 1))
	r.Nil(r.Acquire(r.builder), "the ask is under the same ceilings")
	r.Equal("space", r.onlyEntry(external, op.WaitingOnCeiling).Data.Ceiling)

	r.finish(contained)
	worker, next := r.Start(r.builder), r.queue(r.builder)
	r.Equal(30*time.Minute, worker.Lease.ExpiresAt.Sub(*worker.Lease.DispatchedAt))
	r.onlyEntry(external, op.WaitingOnWorker)
	r.Nil(r.Acquire(r.builder))
	worker.Succeed()
	r.Equal(next.ID, *r.Start(r.builder).Lease.TaskID)
}

func TestTheFixForACeilingMakesEnoughRoom(t *testing.T) {
	r := newRig(t)
	pool := r.containers("fleet", 2, 1)
	r.queue(pool)
	r.queue(pool)
	r.Admin.Do(op.PoolsUpdate, op.PoolUpdate{ByID: idOf(pool), Size: new(int32(0))})
	r.spaceCeiling(0.5)
	task := r.queue(pool)
	r.fix(task, "pool_ceiling", true)
	r.fix(task, "space_ceiling", true)
	r.hasLeases(task, op.LeaseDispatched)
}

func TestRenamingASpaceLeavesItsQueueAlone(t *testing.T) {
	r := newRig(t)
	r.queue(r.builder)
	const rowVersion = "SELECT xmin::text FROM leases"
	before := r.Scalar[string](rowVersion)
	r.Admin.Do(op.SpacesUpdate, op.SpaceUpdate{Name: new("Renamed")})
	r.Equal(before, r.Scalar[string](rowVersion))
}
