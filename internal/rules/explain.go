package rules

import (
	"slices"
	"time"

	"cadence/api/op"
)

// ActiveLease is a lease on the task that has not ended.
type ActiveLease struct {
	ID            int64
	PoolName      string
	State         op.LeaseState
	DeferredUntil time.Time
	// Waits are set for a pending lease.
	Waits []Wait
}

// Explain gives every reason that the task stands still, and always at least one.
func (s Stay) Explain(leases []ActiveLease) []Reason {
	var working []Reason
	for _, lease := range leases {
		working = append(working, lease.reasons()...)
	}
	if s.Task.Archived || s.Task.ResolvedHere {
		return slices.Concat(working, slices.DeleteFunc(s.Unwatched(), func(r Reason) bool {
			return !slices.Contains([]string{BlockingHold, ArchivedTask, Resolved}, r.Code)
		}))
	}
	verdict := s.Sentinel()
	reasons := slices.Concat(s.Suppression(), working, s.idleStaff(), verdict.Reasons, s.undecided())
	if len(reasons) == 0 || verdict.Move != nil || verdict.Hold != nil || len(s.Assignments()) > 0 {
		reasons = append(reasons, passing(Due, "the stage's rules are about to act on it"))
	}
	return distinct(reasons)
}

func (l ActiveLease) reasons() []Reason {
	switch {
	case len(l.Waits) > 0:
		reasons := make([]Reason, len(l.Waits))
		for i, wait := range l.Waits {
			reasons[i] = wait.Reason
		}
		return reasons
	case l.State == op.LeasePaused:
		return []Reason{stuck(PausedLease, "lease %d of pool %s is paused", l.ID, l.PoolName).fixedBy(op.LeasesResume.Name, "id", text(l.ID))}
	case l.State == op.LeaseDeferred:
		return []Reason{passing(Deferred, "lease %d of pool %s is deferred until %s", l.ID, l.PoolName, l.DeferredUntil.Format(time.RFC3339))}
	default:
		return []Reason{passing(Working, "pool %s is working on it (lease %d is %s)", l.PoolName, l.ID, l.State)}
	}
}

// idleStaff names the stalls that place no hold: pools that the stage names and that nothing will start.
func (s Stay) idleStaff() []Reason {
	var reasons []Reason
	for _, rule := range s.owed() {
		if pool := s.pool(rule.PoolID); pool.Archived {
			reasons = append(reasons, stuck(ArchivedPool, "the stage's rule names pool %s, which is archived", pool.Name).
				fixedBy("stage_rules_delete", "id", text(rule.ID)))
		}
	}
	for _, pool := range s.staff() {
		owed := slices.ContainsFunc(s.owed(), func(rule Rule) bool { return rule.PoolID == pool.ID })
		switch {
		case owed || pool.Active:
		case pool.recoverable(s.Now) && pool.Blocked:
			reasons = append(reasons, stuck(PoolBlocked, "pool %s has lost %d leases on it and will not be started again", pool.Name, pool.Losses).
				fixedBy(op.TasksDispatchUnblock.Name, "id", s.Task.Key, "pool_id", text(pool.ID)))
		case pool.lost() && !pool.recoverable(s.Now):
			reasons = append(reasons, stuck(LeaseLost, "the last lease of pool %s was lost, and the pool is no longer started again by itself", pool.Name).
				fixedBy(op.TasksNudge.Name, "id", s.Task.Key))
		case pool.Last == "":
			reasons = append(reasons, stuck(NotDispatched, "pool %s has not worked the task here, and a rule that is added or changed starts nothing on a task that has already arrived", pool.Name).
				fixedBy(op.TasksNudge.Name, "id", s.Task.Key))
		}
	}
	return reasons
}

// undecided says what the stage's checks and sentinel rules leave open.
func (s Stay) undecided() []Reason {
	onForge := s.onForge()
	reasons := onForge
	inHand := len(s.owed()) > 0 || slices.ContainsFunc(s.Pools, func(p PoolWork) bool { return p.Active || p.Restarts(s.Now) })
	pending, failed := s.checksIn(op.CheckPending), s.checksIn(op.CheckFailed)
	for _, code := range pending {
		if onForge == nil || !s.Proposal.sets(code) {
			reasons = append(reasons, passing(CheckPending, "check %s is pending", code).needingPerson(!inHand).fixedByPassing(s.Task, code))
		}
	}
	if onForge != nil {
		return reasons
	}
	sentinels := s.Stage.RulesFor(s.Task, op.RuleSentinel)
	if len(sentinels) == 0 {
		return append(reasons, passing(NoRule, "no sentinel rule at stage %s applies to it, so only a person or a worker moves it on", s.Stage.Key).
			needingPerson(!inHand).fixedByMovingOn(s))
	}
	if inHand || len(pending) > 0 || len(s.matching()) > 0 {
		return reasons
	}
	for _, code := range failed {
		reason := stuck(CheckFailed, "check %s failed", code).fixedByPassing(s.Task, code)
		if len(s.staff()) > 0 && len(s.Suppression()) == 0 {
			reason = reason.fixedBy(op.TasksNudge.Name, "id", s.Task.Key)
		}
		reasons = append(reasons, reason)
	}
	if !slices.ContainsFunc(s.staff(), PoolWork.lost) {
		reasons = append(reasons, stuck(NoRule, "no sentinel rule at stage %s matches the state of its checks", s.Stage.Key).fixedByMovingOn(s))
	}
	return reasons
}

func distinct(reasons []Reason) []Reason {
	seen := map[string]bool{}
	return slices.DeleteFunc(reasons, func(r Reason) bool {
		repeated := seen[r.Message]
		seen[r.Message] = true
		return repeated
	})
}
