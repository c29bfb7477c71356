package rules

import (
	"fmt"

	"cadence/api/op"
)

// Gate is what stands between a task and a stage.
type Gate struct {
	Stage Stage
	// Full are the WIP constraints that the task would enter and that have no room.
	Full []WIP
}

// WIP is a limit on the open tasks in a set of stages.
type WIP struct {
	ID    int64
	Limit int32
	Open  int64
}

// Refusals says why the task may not enter. It may if there are none.
func (g Gate) Refusals(task Task) []Reason {
	var reasons []Reason
	if g.Stage.Archived {
		reasons = append(reasons, archivedStage(g.Stage))
	}
	reasons = append(reasons, unpassedChecks(task, g.Stage)...)
	for _, wip := range g.Full {
		reasons = append(reasons, passing(WIPLimit, "stage %s is at its WIP limit of %d", g.Stage.Key, wip.Limit).
			needingPerson(wip.Limit == 0).
			fixedBy("wip_constraints_update", "id", text(wip.ID), "limit", text(wip.Open+1)))
	}
	return reasons
}

func unpassedChecks(task Task, stage Stage) []Reason {
	var reasons []Reason
	for _, code := range stage.ChecksFor(task, op.CheckRequire) {
		if state := task.Check(code); state != op.CheckPassed {
			reasons = append(reasons,
				stuck(RequiredCheck, "stage %s requires check %s, which is %s", stage.Key, code, state).fixedByPassing(task, code))
		}
	}
	return reasons
}

// ResolutionOnEntry returns the resolution that the task has once the stage's resolution rules
// have run, and whether any did.
func ResolutionOnEntry(task Task, stage Stage) (resolution *op.Resolution, ruled bool) {
	applying := stage.RulesFor(task, op.RuleResolution)
	if len(applying) == 0 {
		return nil, false
	}
	last := applying[len(applying)-1]
	if last.Action == op.ActionUnresolve {
		return nil, true
	}
	if last.Resolution == "" {
		return new(op.ResolutionCompleted), true
	}
	return &last.Resolution, true
}

// ReentryHold returns the hold for a task that has now entered the stage that many times, if any.
func ReentryHold(stage Stage, entries int32) *op.Hold {
	if entries <= stage.ReentryLimit {
		return nil
	}
	return blocking(op.CauseReentry, fmt.Sprintf(
		"re-entry limit reached: the task has entered stage %s %d times, and its reentry_limit is %d", stage.Key, entries, stage.ReentryLimit))
}

// EscapedCheck returns a check whose require rule applied to the task before an edit and does not
// after it. A worker may not make such an edit.
func EscapedCheck(requireRules []Rule, before, after Task) (code string, escaped bool) {
	for _, rule := range requireRules {
		if InScope(rule.Scope, before) && !InScope(rule.Scope, after) {
			return rule.CheckCode, true
		}
	}
	return "", false
}
