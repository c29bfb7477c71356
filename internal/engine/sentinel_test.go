package engine_test

import (
	"fmt"
	"testing"
	"time"

	"cadence/api/op"
	"cadence/internal/testkit"
)

func TestPredicatesReadOnlyTheStagesOwnChecks(t *testing.T) {
	r := newRig(t)
	r.Check("unrelated")
	r.CreateCheck("build", "tests")
	r.RequireCheck("build", "approved")
	r.Sentinel("build", op.NoneRequired, "done")
	r.Sentinel("build", op.AllPassed, "review")
	r.Sentinel("build", op.AnyFailed, "todo")
	for _, c := range []struct {
		tests, approved op.CheckState
		stage           string
	}{
		{op.CheckPassed, op.CheckPassed, "review"}, {op.CheckPassed, "", "build"}, {op.CheckFailed, "", "build"},
		{op.CheckPending, op.CheckFailed, "build"}, {op.CheckPassed, op.CheckFailed, "todo"},
	} {
		task := r.at("build", pastGates)
		r.set(task, "unrelated", op.CheckFailed)
		r.set(task, "tests", c.tests)
		if c.approved != "" {
			r.set(task, "approved", c.approved)
		}
		r.isAt(task, c.stage)
	}

	r.Sentinel("review", op.AllPassed, "done")
	r.Sentinel("review", op.AnyFailed, "done")
	r.isAt(r.at("review"), "review")
}

// Each obstacle alone keeps a task from a move and from the abandoned-work hold, and the fix that
// its explanation gives lets the sentinel act at once.
func TestTheSentinelPassesOverATaskThatItMayNotTouch(t *testing.T) {
	t.Parallel()
	for code, obstruct := range map[string]func(*rig, op.Task){
		"auto_advance_off": func(r *rig, _ op.Task) { r.autoAdvance(false) },
		"archived_space":   func(r *rig, _ op.Task) { r.Admin.Do(op.SpacesArchive, op.InSpace{}) },
		"archived_stage":   func(r *rig, _ op.Task) { r.Admin.Do(op.StagesArchive, op.ByID{ID: "build"}) },
		"archived":         func(r *rig, task op.Task) { r.Admin.Do(op.TasksArchive, testkit.TaskRef(task)) },
		"resolved":         func(r *rig, task op.Task) { r.resolve(task, op.ResolutionCompleted) },
	} {
		t.Run(code, func(t *testing.T) {
			r := newRig(t)
			r.CreateCheck("build", "tests")
			r.Sentinel("build", op.AllPassed, "review")
			task, worker := r.building()
			worker.Succeed()
			obstruct(r, task)
			r.after(time.Hour)
			r.isFree(task)
			r.set(task, "tests", op.CheckPassed)
			r.isAt(task, "build")
			r.fix(task, code, code != "archived" && code != "resolved")
			r.isAt(task, "review")
		})
	}
}

func TestOnlyABlockingHoldStopsTheSentinel(t *testing.T) {
	r := newRig(t)
	blocked, advised, resolvedEarlier := r.at("build"), r.at("build"), r.at("todo")
	r.hold(blocked, op.HoldBlocking)
	r.hold(advised, op.HoldAdvisory)
	r.resolve(resolvedEarlier, op.ResolutionCompleted)
	r.move(resolvedEarlier, "build")
	r.Sentinel("build", op.NoneRequired, "review")
	r.isAt(blocked, "build")
	r.isAt(advised, "review")
	r.isAt(resolvedEarlier, "review")
	r.Equal("system", r.onlyEntry(advised, op.TaskTransitioned).By)
	r.nudge(blocked)
	r.isAt(blocked, "review")
}

func TestTheSentinelWaitsOnlyForThisStaysOwnPools(t *testing.T) {
	r := newRig(t)
	r.CreateCheck("build", "tests")
	r.Sentinel("build", op.AllPassed, "review")
	r.Sentinel("review", op.NoneRequired, "done")
	task, worker := r.building()
	helper := r.workerOn(task, "helper")
	r.Rule(op.StageRuleCreate{StageID: "build", Kind: op.RuleAssignment, PoolID: "helper", Scope: op.RuleScope{Label: "other"}})
	r.set(task, "tests", op.CheckPassed)
	r.isAt(task, "build")
	r.explains(task, "working", false)
	worker.Succeed()
	r.isAt(task, "done")
	r.Equal(op.LeaseRunning, r.Lease(helper.Lease.ID).State)
}

func TestNoneRequiredWaitsForWorkThatADependencyKeepsBack(t *testing.T) {
	r := newRig(t)
	r.Assign("build", r.builder)
	r.Sentinel("build", op.NoneRequired, "review")
	r.Sentinel("review", op.NoneRequired, "done")
	blocker := r.at("todo")
	r.isAt(r.at("build", waitingFor(blocker)), "build")
	r.isAt(r.at("review", waitingFor(blocker)), "done")
}

func TestTheFirstSentinelRuleThatCanActDoes(t *testing.T) {
	r := newRig(t)
	r.RequireCheck("done", "approved")
	rule := op.StageRuleCreate{StageID: "build", Kind: op.RuleSentinel, Predicate: op.NoneRequired}
	hold, move := rule, rule
	hold.Action, hold.HoldReason, hold.Position = op.ActionHold, "needs a look", new(int32(2))
	move.Action, move.ToStageID, move.Position = op.ActionTransition, "done", new(int32(1))
	r.Rule(hold)
	r.Rule(move)

	r.Equal("needs a look", r.isHeld(r.at("build"), op.CauseRule).Reason)
	approved := r.at("todo")
	r.set(approved, "approved", op.CheckPassed)
	r.Equal("done", r.move(approved, "build").Stage.Key)
}

func TestAParentsResolutionWakesItsChildrensRules(t *testing.T) {
	r := newRig(t)
	r.Rule(op.StageRuleCreate{
		StageID: "build", Kind: op.RuleSentinel, Predicate: op.NoneRequired, Action: op.ActionTransition, ToStageID: "done",
		Scope: op.RuleScope{ParentState: op.ParentResolved},
	})
	parent := r.at("build")
	child := r.at("build", childOf(parent))
	r.isAt(child, "build")
	r.resolve(parent, op.ResolutionCancelled)
	r.isAt(child, "done")
}

func TestWorkLooksAbandonedOnlyWhenEveryConditionHolds(t *testing.T) {
	r := newRig(t)
	for _, stage := range []op.Ref{"todo", "build", "review"} {
		r.CreateCheck(stage, "tests")
	}
	r.Assign("build", r.builder)
	r.Assign("review", r.builder)
	r.Admin.Do(op.StagesUpdate, op.StageUpdate{ID: "review", AbandonedWorkDetection: new(false)})
	worked := func(task op.Task) op.Task {
		r.Start(r.builder).Succeed()
		return task
	}
	abandoned, answered, dependent := worked(r.at("build")), worked(r.at("build")), worked(r.at("build"))
	undetected, unstaffed, retried := worked(r.at("review")), worked(r.queue(r.builder)), worked(r.at("build"))
	r.set(answered, "tests", op.CheckFailed)
	r.depend(dependent, unstaffed, op.UntilResolved)
	r.nudge(retried)

	r.after(2 * time.Minute)
	r.isFree(abandoned)
	r.after(61 * time.Second)
	r.Contains(r.isHeld(abandoned, op.CauseAbandoned).Reason, "tests")
	for _, task := range []op.Task{answered, dependent, undetected, unstaffed, retried} {
		r.isFree(task)
	}

	worked(retried)
	r.after(2 * time.Minute)
	r.isFree(retried)
	r.resolve(unstaffed, op.ResolutionCompleted)
	r.isHeld(dependent, op.CauseAbandoned)
}

func TestEvaluationThatKeepsFailingHoldsThatTaskAlone(t *testing.T) {
	r := newRig(t)
	broken, sound := r.at("build"), r.at("build")
	r.Exec(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE 'broken'; END$$`)
	r.Exec(fmt.Sprintf(`CREATE TRIGGER refuse BEFORE INSERT ON stage_entries FOR EACH ROW WHEN (NEW.task_id = %d) EXECUTE FUNCTION refuse()`, broken.ID))

	r.Sentinel("build", op.NoneRequired, "review")
	r.isAt(sound, "review")
	r.after(r.Engine.SentinelInterval)
	r.isFree(broken)
	r.after(r.Engine.SentinelInterval)
	r.isHeld(broken, op.CauseSentinelError)
	r.after(r.Engine.SentinelInterval)
	r.Len(r.Entries(broken, op.SentinelErrored), 3)
	r.Empty(r.Entries(broken, op.TaskTransitioned))

	r.Exec(`DROP TRIGGER refuse ON stage_entries`)
	r.clearHold(broken)
	r.isAt(broken, "review")
}

func TestFailingDispatchWithAutoAdvanceOffIsRetriedAndNeverHeld(t *testing.T) {
	r := newRig(t)
	r.autoAdvance(false)
	r.Assign("build", r.builder)
	r.Exec(`ALTER TABLE leases ADD CONSTRAINT refuse CHECK (false)`)
	task := r.at("build")
	for range 3 {
		r.after(r.Engine.SentinelInterval)
	}
	r.isFree(task)
	r.Exec(`ALTER TABLE leases DROP CONSTRAINT refuse`)
	r.after(r.Engine.SentinelInterval)
	r.hasLeases(task, op.LeasePending)
}
