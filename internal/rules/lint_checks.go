package rules

import (
	"slices"

	"cadence/api/op"
)

// lintGuards looks at the stage's require rules: whether a task can come by the check, and whether
// it can go round it.
func (b Board) lintGuards(stage Stage) (reasons []Reason) {
	for _, rule := range stage.rulesOf(op.RuleCheck) {
		if rule.Mode == op.CheckRequire && !b.createdBefore(stage, rule) {
			reasons = append(reasons, stuck(CheckNeverCreated,
				"stage %s requires check %s, which no earlier stage creates, so nothing asks anyone to pass it", stage.Key, rule.CheckCode))
		}
	}
	reported := map[string]bool{}
	for _, earlier := range b.openBefore(stage) {
		for _, rule := range earlier.rulesOf(op.RuleCheck) {
			if rule.Mode != op.CheckRequire || reported[rule.CheckCode] || !b.bypasses(stage, earlier, rule) {
				continue
			}
			reported[rule.CheckCode] = true
			reasons = append(reasons, stuck(UnguardedStage,
				"stage %s requires check %s but the later stage %s does not, so a task can be moved there without passing it",
				earlier.Key, rule.CheckCode, stage.Key))
		}
	}
	return reasons
}

func (b Board) openBefore(stage Stage) []Stage {
	return slices.DeleteFunc(b.open(), func(other Stage) bool { return other.Position >= stage.Position })
}

func (b Board) createdBefore(stage Stage, require Rule) bool {
	return slices.ContainsFunc(b.openBefore(stage), func(earlier Stage) bool {
		return slices.ContainsFunc(earlier.rulesMeeting(require.Scope, op.RuleCheck), func(rule Rule) bool {
			return rule.Mode == op.CheckCreate && rule.CheckCode == require.CheckCode
		})
	})
}

// bypasses reports whether entering a stage gets a task past an earlier one's require rule. It
// does not if the check has been asked for afresh by then, or if the stage gives the task up.
func (b Board) bypasses(stage, guarded Stage, require Rule) bool {
	task := plainest(require.Scope)
	resolution, _ := ResolutionOnEntry(task, stage)
	if resolution != nil && *resolution != op.ResolutionCompleted {
		return false
	}
	askedAfresh := slices.ContainsFunc(b.openBefore(stage), func(between Stage) bool {
		return between.Position > guarded.Position && slices.Contains(between.ChecksFor(task, op.CheckCreate), require.CheckCode)
	})
	return !askedAfresh && !slices.Contains(stage.ChecksFor(task, op.CheckCreate, op.CheckRequire), require.CheckCode)
}

// lintCreatedChecks looks at the stage's create rules: whether its workers can give the verdict,
// and whether a failure leads anywhere.
func (b Board) lintCreatedChecks(stage Stage) (reasons []Reason) {
	for _, rule := range stage.rulesOf(op.RuleCheck) {
		if rule.Mode != op.CheckCreate {
			continue
		}
		reasons = append(reasons, b.lintSetters(stage, rule)...)
		watchedFor := func(predicate op.Predicate) bool {
			return slices.ContainsFunc(stage.rulesMeeting(rule.Scope, op.RuleSentinel), func(r Rule) bool { return r.Predicate == predicate })
		}
		if watchedFor(op.AllPassed) && !watchedFor(op.AnyFailed) {
			reasons = append(reasons, stuck(FailureUnhandled,
				"stage %s has an all_passed rule but no any_failed rule, so a task that fails check %s stays there with no hold", stage.Key, rule.CheckCode))
		}
	}
	return reasons
}

func (b Board) lintSetters(stage Stage, create Rule) []Reason {
	check := b.Checks[create.CheckCode]
	staff := slices.DeleteFunc(stage.rulesMeeting(create.Scope, op.RuleAssignment), func(rule Rule) bool { return rule.Target != op.TargetTask })
	maySet := func(rule Rule) bool { return len(check.PoolIDs) == 0 || slices.Contains(check.PoolIDs, rule.PoolID) }
	switch {
	case len(staff) == 0:
		return nil
	case check.PeopleOnly && stage.AutoAdvance && stage.DetectsAbandonedWork:
		return []Reason{stuck(CheckNotSettable,
			"only a person can set check %s, so once the workers at stage %s finish, a task that waits for one is held as abandoned", create.CheckCode, stage.Key).
			fixedBy(op.StagesUpdate.Name, "id", text(stage.ID), "abandoned_work_detection", "false")}
	case !check.PeopleOnly && !slices.ContainsFunc(staff, maySet):
		return []Reason{stuck(CheckNotSettable, "stage %s creates check %s, but none of the pools that work there is in its pool_ids", stage.Key, create.CheckCode)}
	default:
		return nil
	}
}
