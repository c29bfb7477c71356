package engine_test

import (
	"testing"
	"time"

	"cadence/api/op"
	"cadence/internal/testkit"
)

const needsIntervention = "dispatch blocked — manual intervention needed: "

func TestALostLeaseIsRestartedTwiceBeforeTheSentinelLooks(t *testing.T) {
	r := newRig(t)
	r.Assign("build", r.builder)
	r.CreateCheck("build", "tests")
	r.Sentinel("build", op.AllPassed, "review")
	task := r.at("build")
	r.set(task, "tests", op.CheckPassed)
	r.hold(task, op.HoldAdvisory)
	r.lose(3, r.builder)
	r.hasLeases(task, op.LeaseLost, op.LeaseLost, op.LeaseLost)
	r.Equal(needsIntervention+"builder (3 attempts)", r.isHeld(task, op.CauseAttempts).Reason)
	r.isAt(task, "build")
}

func TestALostLeaseIsLeftAloneUnlessTheStageStillWantsIt(t *testing.T) {
	r := newRig(t)
	r.Assign("build", r.builder)
	r.Assign("review", r.Pool("reviewer").ID)

	assigned := r.queue(r.builder)
	for range 3 {
		r.assign(assigned, r.builder)
		r.lose(1, r.builder)
	}
	r.hasLeases(assigned, op.LeaseLost, op.LeaseLost, op.LeaseLost)
	r.isFree(assigned)

	moved := r.at("build")
	r.Start(r.builder)
	r.move(moved, "done")
	r.Assign("done", r.builder)
	r.silence()
	r.hasLeases(moved, op.LeaseLost)

	followed := r.at("build")
	r.lose(1, r.builder)
	r.Admin.Do(op.LeasesCancel, op.LeaseCancel{ID: r.lastLease(followed).ID, Hold: new(false)})
	r.Sweep()
	r.hasLeases(followed, op.LeaseLost, op.LeaseCancelled)
}

func TestARestartWaitsOutSuppressionForADay(t *testing.T) {
	r := newRig(t)
	r.Assign("build", r.builder)
	r.Sentinel("build", op.NoneRequired, "review")
	lostWhileWaiting := func() (task, blocker op.Task) {
		task, blocker = r.at("build"), r.at("todo")
		r.depend(task, blocker, op.UntilResolved)
		r.lose(1, r.builder)
		r.hasLeases(task, op.LeaseLost)
		return task, blocker
	}
	late, lateBlocker := lostWhileWaiting()
	prompt, promptBlocker := lostWhileWaiting()
	r.after(23 * time.Hour)
	r.resolve(promptBlocker, op.ResolutionCompleted)
	r.hasLeases(prompt, op.LeaseLost, op.LeasePending)

	r.after(time.Hour)
	r.resolve(lateBlocker, op.ResolutionCompleted)
	r.hasLeases(late, op.LeaseLost)
	r.isAt(late, "build")
	r.fix(late, "lease_lost", true)
	r.hasLeases(late, op.LeaseLost, op.LeasePending)
}

func TestAnArchivedPoolIsNotRestarted(t *testing.T) {
	r := newRig(t)
	task, _ := r.building()
	r.hold(task, op.HoldBlocking)
	r.silence()
	r.Admin.Do(op.PoolsArchive, idOf(r.builder))
	r.hold(task, op.HoldAdvisory)
	r.Sweep()
	r.hasLeases(task, op.LeaseLost)
	r.Empty(r.Entries(task, op.SentinelErrored))
}

func TestLossesAreCountedAcrossStagesAndBlockUnderAnyHold(t *testing.T) {
	r := newRig(t)
	r.autoAdvance(false)
	r.Assign("build", r.builder)
	r.Assign("review", r.builder)
	task := r.at("build")
	r.lose(2, r.builder)
	r.move(task, "review")
	r.Start(r.builder)
	r.hold(task, op.HoldBlocking)
	r.silence()
	r.isHeld(task, op.CauseManual)
	r.explains(task, "pool_blocked", true)
}

// After each act the pool gets a lease and loses it. Only a reset earns it another.
func TestWhatResetsABlockedPool(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		act    func(*rig, op.Task)
		resets bool
	}{
		"a clear":                   {(*rig).clearHold, true},
		"a dispatch under a hold":   {func(r *rig, task op.Task) { r.Admin.Do(op.TasksDispatchPool, poolOn(task, r.builder)) }, true},
		"a move with advisory hold": {func(r *rig, task op.Task) { r.hold(task, op.HoldAdvisory); r.move(task, "review") }, true},
		"an unblock": {func(r *rig, task op.Task) {
			r.nudge(task)
			r.Admin.Do(op.TasksDispatchUnblock, poolOn(task, r.builder))
		}, true},
		"a nudge":                   {(*rig).nudge, false},
		"a clear with no hold":      {func(r *rig, task op.Task) { r.nudge(task); r.clearHold(task) }, false},
		"a move with blocking hold": {func(r *rig, task op.Task) { r.move(task, "review"); r.nudge(task) }, false},
		"a move with no hold":       {func(r *rig, task op.Task) { r.nudge(task); r.move(task, "review") }, false},
		"a dispatch with no hold": {func(r *rig, task op.Task) {
			r.nudge(task)
			r.Admin.Do(op.TasksDispatchPool, poolOn(task, r.builder))
		}, false},
		"a transfer": {func(r *rig, task op.Task) {
			r.Workflow("ops", "inbox")
			r.Assign("inbox", r.builder)
			r.hold(task, op.HoldAdvisory)
			r.Admin.Do(op.TasksTransfer, op.TaskTransfer{TaskRef: testkit.TaskRef(task), WorkflowID: "ops"})
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Assign("build", r.builder)
			r.Assign("review", r.builder)
			task := r.at("build")
			r.lose(3, r.builder)
			c.act(r, task)
			r.lose(1, r.builder)
			r.False(r.Task(task).Hold.Blocks())
			if !c.resets {
				r.Empty(r.Task(task).ActiveLeases)
				r.fix(task, "pool_blocked", true)
				r.lose(1, r.builder)
			}
			r.lose(2, r.builder)
			r.isHeld(task, op.CauseAttempts)
		})
	}
}

func TestDispatchResetsOneOfThePoolsThatAHoldNames(t *testing.T) {
	r := newRig(t)
	linter := r.Pool("linter").ID
	r.Assign("build", r.builder)
	r.Assign("build", linter)
	task := r.at("build")
	r.lose(3, r.builder, linter)
	r.Equal(needsIntervention+"builder (3 attempts), linter (3 attempts)", r.isHeld(task, op.CauseAttempts).Reason)

	r.Nil(r.Admin.Do(op.TasksDispatchPool, poolOn(task, r.builder)).Hold)
	r.Start(r.builder)
	r.Sweep()
	r.Equal(needsIntervention+"linter (3 attempts)", r.isHeld(task, op.CauseAttempts).Reason)
}

func TestLossesAtAWorkflowOrSpaceAreRestartedTwiceAndNeverReset(t *testing.T) {
	r := newRig(t)
	for kind, subject := range map[op.SubjectKind]op.Ref{op.SubjectWorkflow: "dev", op.SubjectSpace: ""} {
		r.schedule(r.builder, kind, subject)
		r.lose(3, r.builder)
		r.Sweep()
		r.Nil(r.Acquire(r.builder))
		r.schedule(r.builder, kind, subject)
		r.lose(1, r.builder)
		r.Nil(r.Acquire(r.builder))
	}
	r.Len(r.Admin.Do(op.LeasesList, op.LeaseFilter{State: op.LeaseLost}).Items, 8)
}

func TestALostWorkersLateWordsChangeNothing(t *testing.T) {
	r := newRig(t)
	r.Sentinel("build", op.NoneRequired, "review")
	task, old := r.building()
	r.silence()
	successor := r.Start(r.builder)
	old.Refused(op.LeaseHeartbeat, op.Heartbeat{}, op.CodeLeaseEnded)
	old.Refused(op.LeaseComplete, op.Report{}, op.CodeLeaseEnded)
	old.Refused(op.LeaseComplete, op.Report{ID: successor.Lease.ID}, op.CodeForbidden)
	old.Refused(op.TasksTransition, moveOf(task, "done"), op.CodeUnauthorized)
	r.hasLeases(task, op.LeaseLost, op.LeaseRunning)
	r.isAt(task, "build")
}

func TestOneOverdueLeaseIsFoundBehindTenThousandHealthyOnes(t *testing.T) {
	r := newRig(t)
	r.Exec(`INSERT INTO leases (space_id, pool_id, worker_version_id, runtime, subject_kind, subject_id, origin, stay, priority,
			millicpus, created_at, state, holds_place, holds_room, claimed_at, expires_at)
		SELECT space_id, id, worker_version_id, runtime, 'workflow', n, 'schedule', 0, 0,
			1000, now(), 'running', true, true, now() + '1 hour', now() + '2 hours'
		FROM pools, generate_series(1, 10000) n`)
	overdue := r.workerOn(r.at("todo"), "helper")
	r.silence()
	lost := r.Admin.Do(op.LeasesList, op.LeaseFilter{State: op.LeaseLost}).Items
	r.Len(lost, 1)
	r.Equal(overdue.Lease.ID, lost[0].ID)
}

func TestADispatchWakesTheRulesWhenNoSweepWill(t *testing.T) {
	r := newRig(t)
	r.Assign("build", r.builder)
	r.CreateCheck("build", "tests")
	r.Sentinel("build", op.AllPassed, "review")
	task := r.at("build")
	r.lose(3, r.builder)
	r.set(task, "tests", op.CheckPassed)
	r.after(25 * time.Hour)
	r.Equal("review", r.Admin.Do(op.TasksDispatchPool, poolOn(task, r.Pool("helper").ID)).Stage.Key)
}
