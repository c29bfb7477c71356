package rules

import (
	"slices"
	"strings"

	"cadence/api/op"
)

func (b Board) lintSentinels(stage Stage) (reasons []Reason) {
	for _, rule := range stage.rulesOf(op.RuleSentinel) {
		if reason, dead := neverActs(stage, rule); dead {
			reasons = append(reasons, reason)
		}
		if to := b.stage(rule.ToStageID); to.Archived {
			reasons = append(reasons, stuck(ArchivedStage, "stage %s moves tasks to stage %s, which is archived", stage.Key, to.Key).
				fixedBy(op.StagesUnarchive.Name, "id", text(to.ID)))
		}
	}
	return append(reasons, b.lintLoops(stage)...)
}

func neverActs(stage Stage, rule Rule) (reason Reason, dead bool) {
	task := plainest(rule.Scope)
	unchecked := len(stage.rulesMeeting(rule.Scope, op.RuleCheck)) == 0
	switch resolution, _ := ResolutionOnEntry(task, stage); {
	case resolution != nil:
		return stuck(SentinelAfterResolve, "stage %s resolves a task as it enters, and sentinel rules pass a resolved task over", stage.Key), true
	case rule.Predicate == op.AllPassed && unchecked:
		return stuck(AllPassedWithoutChecks, "stage %s has no checks for its all_passed rule, which is then never true; add a check or use none_required", stage.Key).
			fixedBy(op.StageRulesUpdate.Name, "id", text(rule.ID), "predicate", string(op.NoneRequired)), true
	case rule.Predicate == op.AnyFailed && unchecked:
		return stuck(AnyFailedWithoutChecks, "stage %s has no checks for its any_failed rule, which is then never true", stage.Key), true
	case rule.Predicate == op.NoneRequired && len(stage.ChecksFor(task, op.CheckCreate, op.CheckRequire)) > 0:
		return stuck(NoneRequiredWithChecks, "stage %s has checks, so its none_required rule is never true; use all_passed", stage.Key).
			fixedBy(op.StageRulesUpdate.Name, "id", text(rule.ID), "predicate", string(op.AllPassed)), true
	default:
		return reason, false
	}
}

// lintLoops follows, for each scope that a sentinel rule has, a task that nobody works on.
func (b Board) lintLoops(start Stage) (reasons []Reason) {
	for _, stage := range b.Stages {
		for _, rule := range stage.rulesOf(op.RuleSentinel) {
			if keys := b.loopFrom(start, plainest(rule.Scope)); keys != nil {
				reasons = append(reasons, stuck(SentinelLoop,
					"sentinel rules take a task round %s with no work in between, until the re-entry limit holds it", strings.Join(keys, " → ")))
			}
		}
	}
	return reasons
}

// loopFrom returns the stages through which the task comes back to start. A loop is given only
// from its earliest stage, so that it is reported once.
func (b Board) loopFrom(start Stage, task Task) []string {
	keys := []string{start.Key}
	for at := start; ; {
		to, moves := idleExit(at, task)
		if at = b.stage(to); !moves || at.Archived || at.Position < start.Position || slices.Contains(keys[1:], at.Key) {
			return nil
		}
		if keys = append(keys, at.Key); at.ID == start.ID {
			return keys
		}
	}
}

// idleExit returns where the stage sends a task at once, with no worker or person doing anything.
func idleExit(stage Stage, task Task) (toStageID int64, moves bool) {
	resolution, _ := ResolutionOnEntry(task, stage)
	if resolution != nil || len(stage.RulesFor(task, op.RuleAssignment)) > 0 || len(stage.ChecksFor(task, op.CheckCreate)) > 0 {
		return 0, false
	}
	// To have entered, it must have passed what the stage requires.
	task.Checks = map[string]op.CheckState{}
	for _, code := range stage.ChecksFor(task, op.CheckRequire) {
		task.Checks[code] = op.CheckPassed
	}
	matching := Stay{Task: task, Stage: stage}.matching()
	if len(matching) == 0 {
		return 0, false
	}
	return matching[0].ToStageID, matching[0].Action == op.ActionTransition
}
