package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"cadence/api/op"
	"cadence/internal/testkit"
)

func TestExplainingChecks(t *testing.T) {
	r := newRig(t)
	r.CreateCheck("build", "tests")
	r.Sentinel("build", op.AllPassed, "review")
	r.RequireCheck("review", "approved")
	task, worker := r.building()
	r.explains(task, "check_pending", false)
	worker.Succeed()
	r.explains(task, "check_pending", true)

	r.set(task, "tests", op.CheckFailed)
	r.fix(task, "check_failed", true)
	r.set(task, "tests", op.CheckPending)
	r.Start(r.builder).Succeed()
	r.fix(task, "check_pending", true)
	r.fix(task, "required_check", true)
	r.isAt(task, "review")
}

func TestAFailedCheckThatNoPoolWillRedoIsFixedByHand(t *testing.T) {
	r := newRig(t)
	r.CreateCheck("review", "approved")
	r.Sentinel("review", op.AllPassed, "done")
	task := r.at("review")
	r.set(task, "approved", op.CheckFailed)
	r.fix(task, "check_failed", true)
	r.isAt(task, "done")
}

func TestATaskThatNoRuleMovesIsMovedOnOrClosedByHand(t *testing.T) {
	r := newRig(t)
	r.Admin.Do(op.StagesArchive, op.ByID{ID: "review"})
	task, worker := r.building()
	r.explains(task, "no_rule", false)
	worker.Succeed()
	r.fix(task, "no_rule", true)
	r.isAt(task, "done")
	r.fix(task, "no_rule", true)
	r.NotNil(r.Task(task).Resolution)
}

func TestExplainingALeaseThatStandsStill(t *testing.T) {
	r := newRig(t)
	task, worker := r.building()
	r.Admin.Do(op.LeasesPause, op.LeaseRef{ID: worker.Lease.ID})
	r.fix(task, "paused_lease", true)
	r.explains(r.at("build"), "pool_ceiling", false)
	worker.Do(op.LeaseDefer, op.Deferral{Seconds: 60})
	r.explains(task, "deferred", false)
}

func TestExplainGivesEveryReason(t *testing.T) {
	r := newRig(t)
	r.Assign("review", r.builder)
	r.RequireCheck("review", "approved")
	r.Admin.Do(op.PoolsArchive, idOf(r.builder))
	r.autoAdvance(false)
	blocker := r.at("todo")
	task := r.at("review", pastGates, waitingFor(blocker))
	r.Admin.Do(op.TasksArchive, testkit.TaskRef(blocker))
	r.hold(task, op.HoldBlocking)
	for _, code := range []string{"dependency", "required_check", "auto_advance_off", "archived_pool", "blocking_hold"} {
		r.fix(task, code, true)
	}
}

func TestAnExplanationIsOfOneMoment(t *testing.T) {
	r := newRig(t)
	r.Assign("build", r.builder)
	task := r.at("build")
	r.Shuttle(task, "review", "build")
	for range 100 {
		told := fmt.Sprint(r.reasons(task))
		r.Equal(strings.Contains(told, "stage build"), strings.Contains(told, "no_worker"), told)
	}
}
