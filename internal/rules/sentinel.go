package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"cadence/api/op"
)

// MaxSentinelErrors is how often evaluating a task may fail in one stay before it is held.
const MaxSentinelErrors = 3

// Verdict is what the sentinel does with a task: move it, hold it, or leave it for some reasons.
type Verdict struct {
	Move *Rule
	Hold *op.Hold
	// LookAgainAt is when the task will look abandoned if nothing changes.
	LookAgainAt *time.Time
	// WIPWaits are the full constraints that keep a rule from moving it.
	WIPWaits []int64
	Reasons  []Reason
}

// Unwatched says why the sentinel passes the task over. It looks if there are no reasons.
func (s Stay) Unwatched() []Reason {
	reasons := s.hold()
	if s.Task.Archived {
		reasons = append(reasons, passing(ArchivedTask, "the task is archived").fixedBy(op.TasksUnarchive.Name, "id", s.Task.Key))
	}
	if s.Task.ResolvedHere {
		reasons = append(reasons, passing(Resolved, "the task is resolved").fixedBy(op.TasksUnresolve.Name, "id", s.Task.Key))
	}
	if s.SpaceArchived {
		reasons = append(reasons, archivedSpace())
	}
	if s.Stage.Archived {
		reasons = append(reasons, archivedStage(s.Stage))
	}
	if !s.Stage.AutoAdvance {
		reasons = append(reasons,
			stuck(AutoAdvanceOff, "auto-advance is off on workflow %s, so only a person or a worker moves the task", s.Stage.WorkflowKey).
				fixedBy("workflows_update", "id", s.Stage.WorkflowKey, "auto_advance_enabled", "true"))
	}
	return reasons
}

// Destinations returns the stages whose gates the verdict depends on.
func (s Stay) Destinations() []int64 {
	var ids []int64
	for _, rule := range s.matching() {
		if rule.Action == op.ActionTransition {
			ids = append(ids, rule.ToStageID)
		}
	}
	return ids
}

// Sentinel decides what the stage's sentinel rules do now.
func (s Stay) Sentinel() Verdict {
	if reasons := s.Unwatched(); len(reasons) > 0 {
		return Verdict{Reasons: reasons}
	}
	if s.working() {
		return Verdict{}
	}
	if len(s.Saving) > 0 {
		return Verdict{Reasons: []Reason{passing(SavingWork, "lease %d has yet to save its work to the task's branch", s.Saving[0])}}
	}
	var verdict Verdict
	for _, rule := range s.matching() {
		if rule.Action == op.ActionHold {
			reason := cmp.Or(rule.HoldReason, fmt.Sprintf("a hold rule at stage %s matched (%s)", s.Stage.Key, rule.Predicate))
			return Verdict{Hold: blocking(op.CauseRule, reason)}
		}
		gate := s.Gates[rule.ToStageID]
		refusals := gate.Refusals(s.Task)
		if len(refusals) == 0 {
			return Verdict{Move: &rule}
		}
		verdict.Reasons = append(verdict.Reasons, refusals...)
		if len(gate.Full) > 0 {
			verdict.WIPWaits = append(verdict.WIPWaits, gate.Full[0].ID)
		}
	}
	if at, watched := s.abandonedAt(); watched && s.Now.Before(at) {
		verdict.LookAgainAt = &at
	} else if watched {
		return Verdict{Hold: blocking(op.CauseAbandoned, fmt.Sprintf(
			"work looks abandoned: the work at stage %s ended without setting %s", s.Stage.Key, strings.Join(s.checksIn(op.CheckPending), ", ")))}
	}
	return verdict
}

func (s Stay) working() bool {
	return slices.ContainsFunc(s.Pools, func(pool PoolWork) bool { return pool.ActiveHere })
}

// matching returns the sentinel rules that apply and whose predicate is true, once work has ended.
func (s Stay) matching() []Rule {
	if s.working() {
		return nil
	}
	return slices.DeleteFunc(s.Stage.RulesFor(s.Task, op.RuleSentinel), func(rule Rule) bool { return !s.satisfies(rule.Predicate) })
}

func (s Stay) satisfies(predicate op.Predicate) bool {
	passed, failed, pending := len(s.checksIn(op.CheckPassed)), len(s.checksIn(op.CheckFailed)), len(s.checksIn(op.CheckPending))
	switch predicate {
	case op.AllPassed:
		return passed > 0 && failed+pending == 0
	case op.AnyFailed:
		return failed > 0 && pending == 0
	default:
		// Having no checks is no evidence of work, so it must not carry a task past work that is
		// still owed or was lost.
		return passed+failed+pending == 0 && len(s.owed()) == 0 && !slices.ContainsFunc(s.staff(), PoolWork.lost)
	}
}

func (s Stay) checksIn(state op.CheckState) []string {
	return slices.DeleteFunc(s.Stage.ChecksFor(s.Task, op.CheckCreate, op.CheckRequire), func(code string) bool {
		return s.Task.Check(code) != state
	})
}

// abandonedAt returns when the stage's ended work comes to look abandoned, if it ever does.
func (s Stay) abandonedAt() (at time.Time, watched bool) {
	if !s.Stage.DetectsAbandonedWork || len(s.dependencies()) > 0 || len(s.checksIn(op.CheckPending)) == 0 {
		return at, false
	}
	for _, pool := range s.Pools {
		if pool.Last.Ended() {
			at, watched = latest(at, pool.LastEndedAt), true
		}
	}
	return at.Add(s.AbandonedAfter), watched
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
