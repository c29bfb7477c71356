package engine_test

import (
	"testing"

	"cadence/api/op"
	"cadence/internal/testkit"
)

func TestARequireRuleGatesItsOwnStageOnly(t *testing.T) {
	r := newRig(t)
	r.RequireCheck("review", "tests")
	r.Workflow("ops", "inbox")
	task, worker := r.building()
	forced := moveOf(task, "review")
	forced.Force = true
	for _, actor := range []testkit.Actor{r.User(op.RoleWrite), worker.Actor} {
		actor.Refused(op.TasksTransition, moveOf(task, "review"), op.CodeCheckRequired)
		actor.Refused(op.TasksTransition, forced, op.CodeForbidden)
	}
	r.Admin.Refused(op.TasksCreate, op.TaskCreate{WorkflowID: "dev", StageID: "review", Title: "x"}, op.CodeCheckRequired)
	r.Admin.Refused(op.TasksTransfer, op.TaskTransfer{TaskRef: testkit.TaskRef(r.NewTask("ops")), WorkflowID: "dev", StageID: "review"}, op.CodeCheckRequired)
	r.move(task, "done")
	r.Equal("review", r.User(op.RoleAdmin).Do(op.TasksTransition, forced).Stage.Key)
}

func TestACreateRuleResetsItsCheckOnEveryEntry(t *testing.T) {
	r := newRig(t)
	r.CreateCheck("review", "approved")
	r.Sentinel("review", op.AllPassed, "done")
	task := r.at("review")
	r.set(task, "approved", op.CheckPassed)
	r.isAt(task, "done")
	task = r.move(task, "review")
	r.Equal("review", task.Stage.Key)
	r.Equal(op.CheckPending, task.Checks["approved"])
}

func TestAWIPLimitCountsOpenTasksInItsSet(t *testing.T) {
	r := newRig(t)
	r.WIP("dev", 1, "build", "review")
	inside, outside := r.at("build"), r.at("todo")
	r.Admin.Refused(op.TasksTransition, moveOf(outside, "review"), op.CodeWIPLimit)
	r.move(inside, "review")

	r.resolve(inside, op.ResolutionCompleted)
	r.move(outside, "build")
	r.Admin.Refused(op.TasksUnresolve, testkit.TaskRef(inside), op.CodeWIPLimit)
	r.resolutionRule("build", op.ActionUnresolve)
	r.Admin.Refused(op.TasksTransition, moveOf(inside, "build"), op.CodeWIPLimit)

	r.Admin.Do(op.TasksArchive, testkit.TaskRef(outside))
	r.at("build")
	r.Admin.Refused(op.TasksUnarchive, testkit.TaskRef(outside), op.CodeWIPLimit)
	r.at("build", pastGates)
}

func TestTasksWaitingForWIPMoveInTurnAsOthersLeave(t *testing.T) {
	r := newRig(t)
	r.WIP("dev", 1, "build")
	r.Sentinel("todo", op.NoneRequired, "build")
	first, held, second, third, fourth := r.at("todo"), r.at("todo"), r.at("todo"), r.at("todo"), r.at("todo")
	r.hold(held, op.HoldBlocking)
	r.move(first, "review")
	r.isAt(second, "build")
	r.isAt(third, "todo")
	r.resolve(second, op.ResolutionCancelled)
	r.isAt(third, "build")

	r.at("build", pastGates)
	r.fix(fourth, "wip_limit", false)
	r.isAt(fourth, "build")
}

func TestResolutionRulesActOnEntry(t *testing.T) {
	r := newRig(t)
	r.Assign("build", r.builder)
	r.resolutionRule("done", op.ActionResolve)
	r.resolutionRule("todo", op.ActionUnresolve)
	r.Sentinel("done", op.NoneRequired, "review")
	task := r.at("todo")
	dependent := r.at("build", waitingFor(task))

	task = r.move(task, "done")
	r.Equal(op.ResolutionCompleted, *task.Resolution)
	r.Equal("done", task.Stage.Key, "the sentinel passes over a task that was resolved at its stage")
	r.hasLeases(dependent, op.LeasePending)
	r.NotNil(r.move(task, "review").Resolution)
	r.Nil(r.move(task, "todo").Resolution)
}

func TestADependencyWaitsForWhatItNamesFromTheStageThatItNames(t *testing.T) {
	r := newRig(t)
	for _, stage := range []op.Ref{"build", "review", "done"} {
		r.Assign(stage, r.builder)
	}
	blocker, task := r.at("todo"), r.at("todo")
	r.Admin.Do(op.DependenciesCreate, op.DependencyCreate{
		OfTask: testkit.OfTask(task), BlockerID: op.ID(blocker.ID), Until: op.UntilCompleted, FromStageID: "review",
	})
	r.Len(r.move(task, "build").ActiveLeases, 1)
	r.Empty(r.move(task, "review").ActiveLeases)
	r.Empty(r.move(task, "done").ActiveLeases)
	r.resolve(blocker, op.ResolutionCancelled)
	r.explains(task, "dependency", true)
	r.resolve(blocker, op.ResolutionCompleted)
	r.hasLeases(task, op.LeaseCancelled, op.LeasePending)
}

func TestCyclesAreRefused(t *testing.T) {
	r := newRig(t)
	first := r.at("todo")
	second := r.at("todo", childOf(first), waitingFor(first))
	for _, later := range []op.Task{first, second, r.at("todo", childOf(second), waitingFor(second))} {
		r.Admin.Refused(op.DependenciesCreate, op.DependencyCreate{OfTask: testkit.OfTask(first), BlockerID: op.ID(later.ID)}, op.CodeInvalid)
		r.Admin.Refused(op.TasksUpdate, op.TaskUpdate{TaskRef: testkit.TaskRef(first), ParentID: op.Set(op.ID(later.ID))}, op.CodeInvalid)
	}
}

func TestTheFourthEntryHoldsAndAClearCountsFromOne(t *testing.T) {
	r := newRig(t)
	r.autoAdvance(false)
	r.Assign("build", r.builder)
	r.Admin.Do(op.StagesUpdate, op.StageUpdate{ID: "todo", ReentryLimit: new(int32(99))})
	task := r.at("build")
	for range 2 {
		for range 3 {
			r.isFree(task)
			r.move(task, "todo")
			task = r.move(task, "build")
		}
		r.False(r.isHeld(task, op.CauseReentry).Locked)
		r.Empty(task.ActiveLeases)
		r.fix(task, "blocking_hold", true)
		r.Equal(op.LeasePending, r.lastLease(task).State)
	}
}

func TestSentinelRulesThatLoopEndInAHold(t *testing.T) {
	r := newRig(t)
	r.Sentinel("todo", op.NoneRequired, "build")
	r.Sentinel("build", op.NoneRequired, "todo")
	task := r.at("todo")
	r.isHeld(task, op.CauseReentry)
	r.Len(r.Entries(task, op.TaskTransitioned), 6)
}

func TestAMoveRetiresAnAdvisoryHoldAndATransferKeepsIt(t *testing.T) {
	r := newRig(t)
	r.Workflow("ops", "inbox")
	task := r.at("todo")
	r.hold(task, op.HoldAdvisory)
	r.Nil(r.move(task, "build").Hold)
	r.hold(task, op.HoldAdvisory)
	r.NotNil(r.Admin.Do(op.TasksTransfer, op.TaskTransfer{TaskRef: testkit.TaskRef(task), WorkflowID: "ops"}).Hold)
}

func TestAWorkerTransfersATaskOnlyWhenNoOtherLeaseIsActive(t *testing.T) {
	r := newRig(t)
	r.Workflow("ops", "inbox")
	task, worker := r.building()
	other := r.workerOn(task, "helper")
	transfer := op.TaskTransfer{TaskRef: testkit.TaskRef(task), WorkflowID: "ops"}
	worker.Refused(op.TasksTransfer, transfer, "active_leases")
	other.Succeed()
	r.Equal("inbox", worker.Do(op.TasksTransfer, transfer).Stage.Key)
	r.Equal("inbox", r.Admin.Do(op.TasksTransfer, op.TaskTransfer{TaskRef: testkit.TaskRef(r.at("build")), WorkflowID: "ops"}).Stage.Key)
}

func TestAWorkerMovesAHeldTaskAndCanClearOnlyAnAdvisoryHold(t *testing.T) {
	r := newRig(t)
	r.autoAdvance(false)
	r.Assign("review", r.Pool("reviewer").ID)
	task, worker := r.building()
	r.hold(task, op.HoldBlocking)
	worker.Refused(op.TasksClearHold, op.TaskRef{}, op.CodeForbidden)
	worker.Refused(op.TasksNudge, op.TaskRef{}, op.CodeForbidden)
	worker.Refused(op.TasksDispatchPool, poolOn(task, r.builder), op.CodeForbidden)

	worker.Do(op.TasksTransition, moveOf(task, "review"))
	r.isHeld(task, op.CauseManual)
	r.hasLeases(task, op.LeaseRunning)

	worker.Do(op.TasksSetHold, holdOf(task, op.HoldAdvisory))
	r.Nil(worker.Do(op.TasksClearHold, op.TaskRef{}).Hold)
	r.hasLeases(task, op.LeaseRunning, op.LeasePending)
	r.Equal("user:1", r.Entries(task, op.HoldPlaced)[0].By)
	r.Equal("pool:1", r.onlyEntry(task, op.TaskTransitioned).By)
	r.Equal("pool:1", r.onlyEntry(task, op.HoldCleared).By)
}
