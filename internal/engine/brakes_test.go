package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"cadence/api/op"
	"cadence/internal/engine"
	"cadence/internal/ops/inbound"
	"cadence/internal/testkit"
)

func TestNoWorkerGetsPastALockedHold(t *testing.T) {
	r := newRig(t)
	r.Workflow("ops", "inbox")
	task, worker := r.building()
	locked := holdOf(task, op.HoldBlocking)
	locked.Locked = true
	worker.Refused(op.TasksSetHold, locked, op.CodeForbidden)
	r.Admin.Do(op.TasksSetHold, locked)

	worker.Refused(op.TasksSetHold, holdOf(task, op.HoldAdvisory), op.CodeForbidden)
	worker.Refused(op.TasksSetHold, holdOf(task, op.HoldBlocking), op.CodeForbidden)
	worker.Refused(op.TasksTransition, moveOf(task, "review"), op.CodeForbidden)
	worker.Refused(op.TasksTransfer, op.TaskTransfer{WorkflowID: "ops"}, op.CodeForbidden)
	worker.Refused(op.TasksResolve, op.TaskResolve{}, op.CodeForbidden)
	r.True(r.move(task, "review").Hold.Locked)
}

func TestAWorkersOwnHoldDoesNotFendOffABrake(t *testing.T) {
	r := newRig(t)
	task, worker := r.building()
	other := r.workerOn(task, "helper")
	r.Admin.Do(op.LeasesCancel, cancelOf(worker))
	worker.Do(op.TasksSetHold, holdOf(task, op.HoldBlocking))
	worker.Succeed()
	r.Equal("wait", r.isHeld(task, op.CauseManual).Reason)
	other.Refused(op.TasksSetHold, holdOf(task, op.HoldAdvisory), op.CodeForbidden)
}

func TestChecksCanBeKeptForPeopleOrForSomePools(t *testing.T) {
	r := newRig(t)
	task, author := r.building()
	reviewer := r.workerOn(task, "reviewer")
	r.Check("signed", func(in *op.CheckDefine) { in.PeopleOnly = true })
	r.Check("reviewed", func(in *op.CheckDefine) { in.PoolIDs = []op.Ref{"reviewer"} })
	reviewer.Refused(op.CheckResultsSet, verdictOn(task, "signed", op.CheckPassed), op.CodeForbidden)
	author.Refused(op.CheckResultsSet, verdictOn(task, "reviewed", op.CheckPassed), op.CodeForbidden)
	reviewer.Do(op.CheckResultsSet, verdictOn(task, "reviewed", op.CheckPassed))
	r.set(task, "signed", op.CheckPassed)
	r.set(task, "reviewed", op.CheckFailed)
}

func TestAWorkerCannotRelabelATaskOutOfARequireRule(t *testing.T) {
	r := newRig(t)
	r.Workflow("ops", "inbox")
	r.Rule(op.StageRuleCreate{StageID: "done", Kind: op.RuleCheck, CheckCode: "approved", Mode: op.CheckRequire, Scope: op.RuleScope{Label: "risky"}})
	task, worker := r.building()
	worker.Do(op.TasksUpdate, op.TaskUpdate{Labels: &[]string{"risky"}})
	relabel := op.TaskUpdate{TaskRef: testkit.TaskRef(task), Labels: &[]string{"safe"}}
	worker.Refused(op.TasksUpdate, relabel, op.CodeForbidden)
	worker.Do(op.TasksTransfer, op.TaskTransfer{WorkflowID: "ops"})
	worker.Refused(op.TasksUpdate, relabel, op.CodeForbidden)
	r.Admin.Do(op.TasksUpdate, relabel)
}

func TestAPoolsRequiredCheckIsEnforcedHoweverItsLeaseWasMinted(t *testing.T) {
	r := newRig(t)
	deployer := r.Pool("deployer", func(in *op.PoolCreate) { in.RequiresCheck = op.Set(op.Ref("approved")) }).ID
	task, worker := r.building()
	worker.Do(op.TasksAssign, assignmentOf(task, deployer))
	r.Acquire(deployer).Refused(op.LeaseClaim, op.LeaseRef{}, op.CodeCheckRequired)
	r.Contains(r.isHeld(task, op.CauseLeaseFailed).Reason, "approved")

	r.set(task, "approved", op.CheckPassed)
	r.Admin.Do(op.TasksDispatchPool, poolOn(task, deployer))
	r.Start(deployer)
}

func TestStoppingASpaceAndStartingItAgain(t *testing.T) {
	r := newRig(t)
	r.Sentinel("build", op.NoneRequired, "review")
	idle := r.Pool("idle").ID
	r.pause(idle, true)
	running, worker := r.building()
	waiting := r.at("build")
	r.Equal(op.Stopped{Pools: 1, Leases: 2}, r.Admin.Do(op.SpacesStop, op.InSpace{}))
	r.Equal(op.ControlCancel, controlFor(worker))
	r.after(30 * time.Second)
	later := r.at("build")
	r.Nil(r.Acquire(r.builder))

	r.Equal(op.Stopped{Pools: 1}, r.Admin.Do(op.SpacesResume, op.InSpace{}))
	r.True(r.Admin.Do(op.PoolsGet, idOf(idle)).Paused)
	r.Equal(later.ID, *r.Start(r.builder).Lease.TaskID)
	r.True(r.isHeld(running, op.CauseCancelled).Locked)
	r.Equal(2, r.Admin.Do(op.TasksClearHolds, op.HoldsClear{Cause: op.CauseCancelled}).Cleared)
	r.hasLeases(running, op.LeaseCancelled, op.LeasePending)
	r.hasLeases(waiting, op.LeaseCancelled, op.LeasePending)
}

func TestClearingHoldsByPoolAndCause(t *testing.T) {
	r := newRig(t)
	failed, worker := r.building()
	worker.Fail("no luck")
	lost, otherPools, manual := r.at("build"), r.at("todo"), r.at("todo")
	r.lose(3, r.builder)
	r.workerOn(otherPools, "helper").Fail("no luck")
	r.hold(manual, op.HoldBlocking)

	r.Admin.Refused(op.TasksClearHolds, op.HoldsClear{}, op.CodeInvalid)
	r.Equal(1, r.Admin.Do(op.TasksClearHolds, op.HoldsClear{PoolID: "builder", Cause: op.CauseLeaseFailed}).Cleared)
	r.isFree(failed)
	r.Equal(1, r.Admin.Do(op.TasksClearHolds, op.HoldsClear{PoolID: "builder"}).Cleared)
	r.isFree(lost)
	r.isHeld(otherPools, op.CauseLeaseFailed)
	r.isHeld(manual, op.CauseManual)
}

func (r *rig) capUnattended(dispatches int32) {
	r.Admin.Do(op.SpacesUpdate, op.SpaceUpdate{MaxUnattendedDispatches: &dispatches})
}

// passAround has two pools assign the task to each other until one of them gets no lease.
func (r *rig) passAround(task op.Task, from, to int64) (turns int) {
	for worker := r.Acquire(from); worker != nil && turns < 99; worker = r.Acquire(from) {
		worker.Do(op.LeaseClaim, op.LeaseRef{})
		worker.Do(op.CommentsCreate, op.CommentCreate{Body: "over to you"})
		worker.Do(op.TasksAssign, assignmentOf(task, to))
		worker.Succeed()
		from, to, turns = to, from, turns+1
	}
	return turns
}

func TestPoolsThatKeepAssigningToEachOtherAreStopped(t *testing.T) {
	r := newRig(t)
	helper, task := r.Pool("helper").ID, r.queue(r.builder)
	r.Equal(50, r.passAround(task, r.builder, helper))
	r.True(r.isHeld(task, op.CauseRunaway).Locked)

	r.capUnattended(3)
	r.Admin.Do(op.TasksDispatchPool, poolOn(task, r.builder))
	r.Equal(3, r.passAround(task, r.builder, helper))
}

func TestTasksThatWorkersCreateCountAgainstTheirOrigin(t *testing.T) {
	r := newRig(t)
	r.capUnattended(3)
	origin, worker := r.building()
	spawn := op.TaskCreate{WorkflowID: "dev", StageID: "build", Title: "More"}
	task := origin
	for range 3 {
		r.isFree(origin)
		spawn.ParentID = op.ID(task.ID)
		task = worker.Do(op.TasksCreate, spawn)
		if task.Hold == nil {
			worker.Succeed()
			worker = r.Start(r.builder)
		}
	}
	r.isHeld(origin, op.CauseRunaway)
	r.isHeld(task, op.CauseRunaway)
	r.hasLeases(task)
	worker.Refused(op.TasksCreate, spawn, "runaway")
}

func TestInboundDispatchesCountAgainstTheCapAndScheduledOnesDoNot(t *testing.T) {
	r := newRig(t)
	r.capUnattended(1)
	task := r.at("todo")
	deliver := r.inboundDispatch(task, r.builder)
	r.NoError(deliver(r.Engine))
	r.Start(r.builder).Succeed()
	r.schedule(r.builder, op.SubjectTask, op.ID(task.ID))
	r.Start(r.builder).Succeed()
	r.isFree(task)
	r.NoError(deliver(r.Engine))
	r.isHeld(task, op.CauseRunaway)
}

// inboundDispatch returns a function that delivers an event which starts the pool on the task.
func (r *rig) inboundDispatch(task op.Task, poolID int64) func(*engine.Engine) error {
	const secret = "a-secret-that-is-long-enough"
	key := strings.ToLower(task.Key)
	r.Admin.Do(op.InboundSourcesCreate, op.InboundSourceCreate{Key: key, Scheme: op.SchemeToken, Secret: secret})
	r.Admin.Do(op.InboundRulesCreate, op.InboundRuleCreate{
		SourceID: op.Ref(key), Action: op.InboundDispatch, Task: task.Key, PoolID: op.ID(poolID),
	})
	return func(e *engine.Engine) error {
		body := fmt.Appendf(nil, `{"nonce": %d}`, time.Now().UnixNano())
		_, err := inbound.Receive(r.T.Context(), e, inbound.Request{SpaceKey: r.Space, SourceKey: key, Token: secret, Body: body})
		return err
	}
}

func TestWorkThatTheCapStoppedIsStillOwed(t *testing.T) {
	r := newRig(t)
	r.capUnattended(1)
	r.Assign("review", r.builder)
	r.Sentinel("review", op.NoneRequired, "done")
	task, worker := r.building()
	worker.Do(op.TasksTransition, moveOf(task, "review"))
	r.isHeld(task, op.CauseRunaway)
	r.hold(task, op.HoldAdvisory)
	r.isAt(task, "review")
	r.hasLeases(task, op.LeaseRunning, op.LeasePending)
}
