package engine_test

import (
	"encoding/json"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/engine"
	"cadence/internal/runtime"
	"cadence/internal/testkit"
)

func controlFor(worker *testkit.Worker) op.Control {
	return worker.Do(op.LeaseHeartbeat, op.Heartbeat{}).Control
}

func cancelOf(worker *testkit.Worker) op.LeaseCancel {
	return op.LeaseCancel{ID: worker.Lease.ID}
}

func cappedAt(seconds int32) func(*op.PoolCreate) {
	return func(in *op.PoolCreate) { in.MaxLifetimeSeconds = op.Set(seconds) }
}

func TestOnlyTheFirstClaimChecksForAHold(t *testing.T) {
	r := newRig(t)
	task, worker := r.building()
	r.hold(task, op.HoldBlocking)
	r.Equal(task.Key, worker.Do(op.LeaseClaim, op.LeaseRef{}).Task.Key)
	worker.Fail("no luck")
	r.isHeld(task, op.CauseManual)
	r.onlyEntry(task, op.HoldPlaced)
}

func TestAFailureHoldsTheTaskAndIsNotRetried(t *testing.T) {
	r := newRig(t)
	r.autoAdvance(false)
	task, worker := r.building()
	r.hold(task, op.HoldAdvisory)
	worker.Fail("no luck")
	r.after(time.Hour)
	hold := r.isHeld(task, op.CauseLeaseFailed)
	r.Equal(needsIntervention+"builder (lease failed: no luck)", hold.Reason)
	r.False(hold.Locked)
	r.hasLeases(task, op.LeaseFailed)
	r.clearHold(task)
	r.hasLeases(task, op.LeaseFailed, op.LeasePending)
}

func TestAHeartbeatAnswersTheMostPressingWordAndNeverExtendsTheCap(t *testing.T) {
	r := newRig(t)
	task := r.at("todo")
	worker := r.workerOn(task, "brief", cappedAt(200))
	r.Equal(op.ControlContinue, controlFor(worker))
	r.Admin.Do(op.LeasesPause, op.LeaseRef{ID: worker.Lease.ID})
	r.Equal(op.ControlPause, controlFor(worker))
	r.after(90 * time.Second)
	r.Equal(op.ControlExpire, controlFor(worker))
	r.after(90 * time.Second)
	r.Admin.Do(op.LeasesCancel, cancelOf(worker))
	r.Equal(op.ControlCancel, controlFor(worker))
	r.after(time.Minute)
	r.hasLeases(task, op.LeaseKilled)
	hold := r.isHeld(task, op.CauseLeaseKilled)
	r.Equal(needsIntervention+"brief (lease killed: exceeded its max lifetime of 200s)", hold.Reason)
}

func TestTheCapIsThePoolsThenTheSpaces(t *testing.T) {
	r := newRig(t)
	r.Admin.Do(op.SpacesUpdate, op.SpaceUpdate{DefaultMaxLifetimeSeconds: op.Set(int32(600))})
	r.EqualValues(600, *r.workerOn(r.at("todo"), "plain").Lease.MaxLifetimeSeconds)
	r.EqualValues(900, *r.workerOn(r.at("todo"), "long", cappedAt(900)).Lease.MaxLifetimeSeconds)
}

func TestACancelEndsAtTheReportOrAfterThirtySeconds(t *testing.T) {
	r := newRig(t)
	r.Sentinel("build", op.NoneRequired, "review")
	task, worker := r.building()
	r.Admin.Do(op.LeasesCancel, cancelOf(worker))
	r.Equal(op.LeaseCancelled, worker.Succeed().State)
	r.True(r.isHeld(task, op.CauseCancelled).Locked)
	r.isAt(task, "build")
	r.Admin.Refused(op.LeasesCancel, cancelOf(worker), op.CodeLeaseEnded)

	r.clearHold(task)
	unheld := cancelOf(r.Start(r.builder))
	unheld.Hold = new(false)
	r.Admin.Do(op.LeasesCancel, unheld)
	r.after(10 * time.Second)
	r.hasLeases(task, op.LeaseCancelled, op.LeaseCancelling)
	r.after(20 * time.Second)
	r.isFree(task)
	r.isAt(task, "review")
}

func TestADeferralGivesUpItsRoomAndItsToken(t *testing.T) {
	r := newRig(t)
	task, first := r.building()
	r.at("build")
	first.Do(op.LeaseDefer, op.Deferral{Seconds: 13 * 3600})
	first.Refused(op.TasksGet, op.TaskRef{}, op.CodeUnauthorized)
	r.Start(r.builder).Succeed()
	r.after(12 * time.Hour)
	r.hasLeases(task, op.LeaseDeferred)
	r.after(time.Hour)

	second := r.Start(r.builder)
	r.Equal(first.Lease.ID, second.Lease.ID)
	r.Greater(second.Lease.ExpiresAt.Sub(*first.Lease.ExpiresAt), 12*time.Hour)
	first.Refused(op.LeaseComplete, op.Report{}, op.CodeUnauthorized)
	r.Equal(op.LeaseFailed, second.Do(op.LeaseDefer, op.Deferral{Seconds: 12 * 3600}).State)
	r.isHeld(task, op.CauseLeaseFailed)
}

func TestATokenThatHasBeatenIsStillCheckedAtEveryBeat(t *testing.T) {
	r := newRig(t)
	_, first := r.building()
	first.Do(op.LeaseHeartbeat, op.Heartbeat{Progress: "early"})
	late := op.Heartbeat{Progress: "late"}
	r.As(first.Token+"0").Refused(op.LeaseHeartbeat, late, op.CodeUnauthorized)

	first.Do(op.LeaseDefer, op.Deferral{Seconds: 1})
	first.Refused(op.LeaseHeartbeat, late, op.CodeLeaseDeferred)
	r.Advance(time.Minute)
	r.Sweep()
	second := r.Start(r.builder)
	first.Refused(op.LeaseHeartbeat, late, op.CodeUnauthorized)

	second.Do(op.LeaseHeartbeat, op.Heartbeat{Progress: "again"})
	second.Succeed()
	second.Refused(op.LeaseHeartbeat, late, op.CodeLeaseEnded)
	r.Equal("again", r.Scalar[string]("SELECT progress FROM lease_pulses"))
}

func TestAStaleCopyCannotReviveALeaseThatItsTransactionHasEnded(t *testing.T) {
	r := newRig(t)
	task, worker := r.building()
	ctx := t.Context()
	lease, err := r.Engine.Reader().LeaseGet(ctx, worker.Lease.ID)
	r.NoError(err)
	r.ErrorContains(r.Engine.AsSystem(ctx, lease.SpaceID, func(tx *engine.Tx) error {
		stale := lease
		if err := tx.EndLease(ctx, &lease, op.LeaseCancelled, "", nil); err != nil {
			return err
		}
		return tx.SetPaused(ctx, &stale, true)
	}), `null value in column "state"`)
	r.Equal(op.LeaseRunning, r.lastLease(task).State)
}

func TestTheFirstReportWinsAndTheTokenOutlivesItByTwoMinutes(t *testing.T) {
	r := newRig(t)
	task, worker := r.building()
	ended := worker.Succeed()
	r.Advance(time.Minute)
	r.Equal(ended, worker.Succeed())
	worker.Do(op.LeaseLog, op.LogChunk{Text: "bye"})
	worker.Refused(op.LeaseComplete, op.Report{Outcome: op.Failure}, op.CodeLeaseEnded)
	worker.Refused(op.LeaseClaim, op.LeaseRef{}, op.CodeLeaseEnded)
	worker.Refused(op.LeaseDefer, op.Deferral{Seconds: 1}, op.CodeLeaseEnded)
	worker.Refused(op.TasksGet, op.TaskRef{}, op.CodeUnauthorized)

	r.Advance(61 * time.Second)
	worker.Refused(op.LeaseComplete, op.Report{}, op.CodeLeaseEnded)
	worker.Refused(op.LeaseLog, op.LogChunk{Seq: 1, Text: "late"}, op.CodeLeaseEnded)
	r.onlyEntry(task, op.LeaseSucceeded.Entry())
}

func TestAReportIsTheSameWhateverTheOrderOfItsKeys(t *testing.T) {
	r := newRig(t)
	_, worker := r.building()
	ended := worker.Do(op.LeaseComplete, op.Report{Details: []byte(`{"a":1,"b":{"c":2,"d":3}}`)})
	r.Equal(ended, worker.Do(op.LeaseComplete, op.Report{Details: []byte(`{"b":{"d":3,"c":2},"a":1}`)}))
	worker.Refused(op.LeaseComplete, op.Report{Details: []byte(`{"a":1,"b":{"c":3,"d":2}}`)}, op.CodeLeaseEnded)
}

func TestAReportWithNULAndBadUTF8EndsTheLease(t *testing.T) {
	r := newRig(t)
	task, worker := r.building()
	_, err := worker.Call(op.LeaseHeartbeat.Decl, op.Input{Body: []byte(`{"progress": "a\u0000b"}`)})
	r.NoError(err)
	_, err = worker.Call(op.LeaseComplete.Decl, op.Input{
		Body: []byte(`{"outcome": "failure", "reason": "a\u0000b` + "\xff" + `", "details": {"k\u0000": ["\ud800", "` + "\xff" + `"]}}`),
	})
	r.NoError(err)
	r.Contains(r.isHeld(task, op.CauseLeaseFailed).Reason, "a\ufffdb\ufffd")
	details := r.Lease(worker.Lease.ID).Details
	r.True(utf8.Valid(details) && json.Valid(details), string(details))
}

func TestTimeInWhichTheServerWasDownIsNotSilence(t *testing.T) {
	r := newRig(t)
	r.NoError(r.Engine.Pulse(t.Context(), true))
	task, _ := r.building()
	r.after(10 * time.Minute)
	r.hasLeases(task, op.LeaseRunning)
	stayUpFor := func(d time.Duration) {
		for range d / (10 * time.Second) {
			r.NoError(r.Engine.Pulse(t.Context(), false))
			r.Advance(10 * time.Second)
		}
		r.NoError(r.Engine.Pulse(t.Context(), false))
		r.Sweep()
	}
	stayUpFor(90 * time.Second)
	r.hasLeases(task, op.LeaseRunning)
	stayUpFor(40 * time.Second)
	r.hasLeases(task, op.LeaseLost, op.LeasePending)
}

func TestAContainerHasTenMinutesToClaimFromWhenItStarts(t *testing.T) {
	r := newRig(t)
	task := r.queue(r.containers("fleet", 1, 1))
	r.after(15 * time.Minute)
	r.inContainer(r.lastLease(task))
	r.after(9 * time.Minute)
	r.hasLeases(task, op.LeaseDispatched)
	r.after(time.Minute)
	r.hasLeases(task, op.LeaseLost)
}

func TestAContainerThatExitsWithoutAReport(t *testing.T) {
	r := newRig(t)
	r.Assign("build", r.containers("fleet", 5, 1))
	task := r.at("build")
	first := r.inContainer(r.lastLease(task)).Lease
	r.NoError(r.Engine.WorkerExited(t.Context(), containerOf(first), runtime.Exit{}))
	r.hasLeases(task, op.LeaseLost, op.LeasePending)
	r.stopContainer(first)

	second := r.inContainer(r.lastLease(task)).Lease
	r.NoError(r.Engine.WorkerExited(t.Context(), containerOf(first), runtime.Exit{OutOfMemory: true}))
	r.isFree(task)
	r.NoError(r.Engine.WorkerExited(t.Context(), containerOf(second), runtime.Exit{OutOfMemory: true}))
	r.Contains(r.isHeld(task, op.CauseLeaseFailed).Reason, "memory")
}

func TestAFailedSpinUpHoldsTheTask(t *testing.T) {
	r := newRig(t)
	task := r.queue(r.containers("fleet", 1, 1))
	r.NoError(r.Engine.SpinUpFailed(t.Context(), containerOf(r.lastLease(task)), &runtime.Refusal{Reason: "no such image"}))
	r.Equal(needsIntervention+"fleet (lease failed: spin-up failed: no such image)", r.isHeld(task, op.CauseSpinUpFailed).Reason)
	r.onlyEntry(task, op.SpinUpFailed)
}

func TestCapsAreEnforcedWithoutTemporal(t *testing.T) {
	r := newRig(t)
	capped := func(seconds int32) func(*op.PoolCreate) {
		return func(in *op.PoolCreate) { in.MaxLifetimeSeconds = op.Set(seconds) }
	}
	overdue, inTime := r.NewTask("dev"), r.NewTask("dev")
	r.workerOn(overdue, "brief", capped(60))
	r.workerOn(inTime, "patient", capped(90))

	r.Advance(61 * time.Second)
	require.NoError(t, r.Engine.EnforceCaps(t.Context()))
	r.hasLeases(overdue, op.LeaseKilled)
	r.isHeld(overdue, op.CauseLeaseKilled)
	r.hasLeases(inTime, op.LeaseRunning)
}

func TestAnEndedLeaseCannotEndAgain(t *testing.T) {
	r := newRig(t)
	task, worker := r.building()
	worker.Succeed()

	require.Error(t, r.Engine.AsSystem(t.Context(), r.Scalar[int64]("SELECT id FROM spaces"), func(tx *engine.Tx) error {
		lease, err := tx.Lease(t.Context(), worker.Lease.ID)
		require.NoError(t, err)
		return tx.EndLease(t.Context(), lease, op.LeaseFailed, "a second ending", nil)
	}))
	assert.Equal(t, op.LeaseSucceeded, r.Lease(worker.Lease.ID).State)
	r.isFree(task)
}
