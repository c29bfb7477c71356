package engine_test

import (
	"testing"
	"time"

	"cadence/api/op"
	"cadence/internal/testkit"
)

func TestAnAssignmentRuleMintsOncePerStay(t *testing.T) {
	r := newRig(t)
	r.autoAdvance(false)
	task, worker := r.building()
	worker.Succeed()
	r.set(task, "tests", op.CheckPassed)
	r.move(task, "build")
	r.Sweep()
	r.hasLeases(task, op.LeaseSucceeded)
	r.Empty(r.Entries(task, op.TaskTransitioned), "a move to the same stage changes nothing")

	r.move(task, "todo")
	r.move(task, "build")
	r.hasLeases(task, op.LeaseSucceeded, op.LeasePending)
}

func TestANewRuleStartsNothingUntilANudge(t *testing.T) {
	r := newRig(t)
	task := r.at("build")
	r.Assign("build", r.builder)
	r.set(task, "tests", op.CheckPassed)
	r.Sweep()
	r.hasLeases(task)
	r.fix(task, "not_dispatched", true)
	r.nudge(task)
	r.hasLeases(task, op.LeasePending)
}

func TestSuppressedDispatchMintsAsSoonAsItMay(t *testing.T) {
	r := newRig(t)
	r.Assign("build", r.builder)
	r.Assign("review", r.builder)
	r.RequireCheck("review", "tests")

	held, advised, blocker := r.at("todo"), r.at("todo"), r.at("todo")
	r.hold(held, op.HoldBlocking)
	r.move(held, "build")
	r.hold(advised, op.HoldAdvisory)
	r.move(advised, "build")
	dependent, unchecked := r.at("build", waitingFor(blocker)), r.at("review", pastGates)
	r.set(unchecked, "tests", op.CheckFailed)
	r.Sweep()
	r.hasLeases(advised, op.LeasePending)
	for _, task := range []op.Task{held, dependent, unchecked} {
		r.hasLeases(task)
	}

	r.clearHold(held)
	r.resolve(blocker, op.ResolutionDuplicate)
	r.set(unchecked, "tests", op.CheckPassed)
	for _, task := range []op.Task{held, dependent, unchecked} {
		r.hasLeases(task, op.LeasePending)
	}
}

func TestARuleAppliesOnlyWhenAllOfItsScopeMatches(t *testing.T) {
	r := newRig(t)
	r.Rule(op.StageRuleCreate{StageID: "build", Kind: op.RuleAssignment, PoolID: "builder", Scope: op.RuleScope{
		TaskType: "bug", Label: "auto", Properties: map[string]string{"repo": "api"}, ParentState: op.ParentOpen,
	}})
	open, resolved := r.at("todo"), r.at("todo")
	r.resolve(resolved, op.ResolutionCompleted)
	matching := func(in *op.TaskCreate) {
		in.Type, in.Labels, in.Properties = "bug", []string{"ui", "auto"}, map[string]string{"repo": "api", "os": "linux"}
		childOf(open)(in)
	}
	r.hasLeases(r.at("build", matching), op.LeasePending)
	for _, differing := range []func(*op.TaskCreate){
		func(in *op.TaskCreate) { in.Type = "chore" },
		func(in *op.TaskCreate) { in.Labels = []string{"ui"} },
		func(in *op.TaskCreate) { in.Properties["repo"] = "web" },
		func(in *op.TaskCreate) { in.Properties = nil },
		func(in *op.TaskCreate) { in.ParentID = "" },
		childOf(resolved),
	} {
		r.hasLeases(r.at("build", matching, differing))
	}

	r.Assign("build", r.Pool("linter").ID)
	r.hasLeases(r.at("build", matching), op.LeasePending, op.LeasePending)
}

func TestAParentRuleReadsItsConditionsOnTheChild(t *testing.T) {
	r := newRig(t)
	r.parentRule("build", r.builder)
	r.RequireCheck("review", "approved")
	blocker := r.at("todo")
	parent := r.at("review", pastGates, waitingFor(blocker))
	r.hasLeases(r.at("build"))

	child := r.at("build", childOf(parent), waitingFor(blocker))
	r.hasLeases(parent)
	r.fix(child, "dependency", false)
	r.hasLeases(child)
	r.move(child, "todo")
	r.move(parent, "todo")
	worker := r.Start(r.builder)
	r.Equal(parent.ID, *worker.Lease.TaskID, "the lease outlasts both moves, and the parent's dependency does not stop it")
	worker.Succeed()

	r.hold(parent, op.HoldBlocking)
	r.move(child, "build")
	refusal := r.Acquire(r.builder).Refused(op.LeaseClaim, op.LeaseRef{}, op.CodeTaskOnHold)
	r.Equal("task is on hold", refusal.Message)
	r.hasLeases(parent, op.LeaseSucceeded, op.LeaseCancelled)
	r.isHeld(parent, op.CauseManual)
}

func TestAParentRulesWorkSurvivesOnTheLeaseThatItAdopts(t *testing.T) {
	r := newRig(t)
	r.Assign("build", r.builder)
	r.parentRule("done", r.builder)
	parent := r.at("build")
	r.at("done", childOf(parent))
	r.move(parent, "review")
	r.hasLeases(parent, op.LeasePending)
}

func TestAssigningToAPoolChecksNothingAndReusesAnActiveLease(t *testing.T) {
	r := newRig(t)
	r.RequireCheck("review", "approved")
	task := r.at("review", pastGates, waitingFor(r.at("todo")))
	r.assign(task, r.builder)
	r.assign(task, r.builder)
	worker := r.Start(r.builder)
	r.assign(task, r.builder)
	worker.Succeed()
	r.hasLeases(task, op.LeaseSucceeded)

	r.hold(task, op.HoldBlocking)
	r.assign(task, r.builder)
	r.Acquire(r.builder).Refused(op.LeaseComplete, op.Report{}, op.CodeTaskOnHold)
	r.hasLeases(task, op.LeaseSucceeded, op.LeaseCancelled)
}

func TestDispatchPoolIsRefusedWholeByADependencyOrARequiredCheck(t *testing.T) {
	r := newRig(t)
	r.RequireCheck("review", "approved")
	for code, task := range map[string]op.Task{
		"dependency": r.at("todo", waitingFor(r.at("todo"))), op.CodeCheckRequired: r.at("review", pastGates),
	} {
		r.hold(task, op.HoldBlocking)
		r.Equal(409, r.Admin.Refused(op.TasksDispatchPool, poolOn(task, r.builder), code).Status)
		r.isHeld(task, op.CauseManual)
		r.hasLeases(task)
	}
}

func TestLeavingAStageCancelsOnlyThePendingLeasesOfItsRules(t *testing.T) {
	r := newRig(t)
	r.Assign("build", r.Pool("linter").ID)
	task, worker := r.building()
	r.assign(task, r.Pool("helper").ID)
	r.move(task, "review")
	r.hasLeases(task, op.LeaseCancelled, op.LeaseRunning, op.LeasePending)
	r.isFree(task)

	worker.Do(op.LeaseDefer, op.Deferral{Seconds: 60})
	r.after(time.Minute)
	r.move(task, "done")
	r.hasLeases(task, op.LeaseCancelled, op.LeasePending, op.LeasePending)
}

func TestEnteringAStageQueuesOneSuccessor(t *testing.T) {
	r := newRig(t)
	r.Admin.Do(op.PoolsUpdate, op.PoolUpdate{ByID: idOf(r.builder), Size: new(int32(5))})
	r.Assign("review", r.builder)
	r.Sentinel("review", op.NoneRequired, "done")
	task, worker := r.building()
	worker.Do(op.TasksTransition, moveOf(task, "review"))
	r.nudge(task)
	r.hasLeases(task, op.LeaseRunning, op.LeasePending)
	r.Nil(r.Acquire(r.builder))
	r.explains(task, "previous_lease", false)

	worker.Do(op.LeaseDefer, op.Deferral{Seconds: 60})
	r.Nil(r.Acquire(r.builder), "a deferred lease keeps its place")
	r.after(time.Minute)
	r.Equal(worker.Lease.ID, r.Start(r.builder).Succeed().ID)
	r.isAt(task, "review")
	r.onlyEntry(task, op.WaitingOnPreviousLease)
	r.Start(r.builder).Succeed()
	r.isAt(task, "done")
}

func TestEnteringAStageAdoptsAWaitingLease(t *testing.T) {
	r := newRig(t)
	r.Assign("build", r.builder)
	r.Sentinel("build", op.NoneRequired, "review")
	task := r.queue(r.builder)
	r.move(task, "build")
	r.hasLeases(task, op.LeasePending)
	r.isAt(task, "build")
	r.Start(r.builder).Succeed()
	r.isAt(task, "review")
}

func TestWorkThatWasCalledOffIsNotTakenForDone(t *testing.T) {
	r := newRig(t)
	r.Sentinel("build", op.NoneRequired, "review")
	archived, worker := r.building()
	resolved := r.at("build")

	r.resolve(resolved, op.ResolutionCancelled)
	r.nudge(resolved)
	r.hasLeases(resolved, op.LeaseCancelled)
	r.fix(resolved, "resolved", false)
	r.isAt(resolved, "build")
	r.hasLeases(resolved, op.LeaseCancelled, op.LeasePending)

	r.Admin.Do(op.TasksArchive, testkit.TaskRef(archived))
	r.hasLeases(archived, op.LeaseCancelling)
	r.fix(archived, "archived", false)
	worker.Succeed()
	r.isAt(archived, "build")
	r.isFree(archived)
	r.hasLeases(archived, op.LeaseCancelled, op.LeasePending)
}

func TestResolvingLeavesARunningWorkerAlone(t *testing.T) {
	r := newRig(t)
	task, _ := r.building()
	r.resolve(task, op.ResolutionCompleted)
	r.hasLeases(task, op.LeaseRunning)
	r.silence()
	r.hasLeases(task, op.LeaseLost)
}

func TestARefusedClaimOwesOnlyItsOwnPoolsWork(t *testing.T) {
	r := newRig(t)
	linter := r.Pool("linter").ID
	r.Assign("build", linter)
	r.Assign("build", r.builder)
	r.Sentinel("build", op.NoneRequired, "review")
	task := r.queue(r.builder)
	r.move(task, "build")
	r.Start(linter).Succeed()
	r.hold(task, op.HoldBlocking)
	r.Acquire(r.builder).Refused(op.LeaseClaim, op.LeaseRef{}, op.CodeTaskOnHold)

	r.hold(task, op.HoldAdvisory)
	r.isAt(task, "build")
	r.Nil(r.Acquire(linter))
	r.Start(r.builder).Succeed()
	r.isAt(task, "review")
}

func TestWorkOwedToAnArchivedPoolWaitsForIt(t *testing.T) {
	r := newRig(t)
	r.Assign("build", r.builder)
	r.Sentinel("build", op.NoneRequired, "review")
	r.Assign("done", r.builder)
	r.resolutionRule("done", op.ActionResolve)
	r.Admin.Do(op.PoolsArchive, idOf(r.builder))
	task, resolved := r.at("build"), r.at("done")
	r.isAt(task, "build")
	r.explains(task, "archived_pool", true)
	r.Admin.Refused(op.TasksAssign, assignmentOf(task, r.builder), "pool_archived")

	r.Admin.Do(op.PoolsUnarchive, idOf(r.builder))
	r.hasLeases(task, op.LeasePending)
	r.hasLeases(resolved, op.LeasePending)
}

func TestFollowUpsPastOneTransactionsShareAreDrained(t *testing.T) {
	r := newRig(t)
	r.Assign("build", r.containers("fleet", 200, 1))
	blocker := r.at("todo")
	for range 70 {
		r.at("build", waitingFor(blocker))
	}
	dispatched := func() int {
		return r.Scalar[int](`SELECT count(*) FROM leases WHERE state = 'dispatched'`)
	}
	r.resolve(blocker, op.ResolutionCompleted)
	r.LessOrEqual(dispatched(), 50)
	r.NoError(r.Engine.SweepTasks(t.Context()))
	r.Equal(70, dispatched())
}
