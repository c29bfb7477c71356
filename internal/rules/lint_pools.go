package rules

import (
	"slices"
	"strconv"

	"cadence/api/op"
)

// BoardPool is what lint knows of a pool.
type BoardPool struct {
	ID               int64
	Name             string
	Size             int32
	Paused, Archived bool
	// Millicpus is the size of one lease, sidecars included.
	Millicpus     int64
	LeaseScopes   []op.LeaseScope
	RequiresCheck string
	// LLMProblem says why its agent can be served no token, if it cannot.
	LLMProblem string
}

// BoardSchedule is an enabled scheduled rule that leases a pool at the workflow or at its space.
type BoardSchedule struct {
	ID, PoolID int64
	Subject    op.SubjectKind
}

func (b Board) lintAssignments(stage Stage) (reasons []Reason) {
	for _, rule := range stage.rulesOf(op.RuleAssignment) {
		pool := b.Pools[rule.PoolID]
		reasons = append(reasons, b.lintPool(pool, "stage "+stage.Key)...)
		if rule.Target == op.TargetParent && rule.Scope.ParentState == op.ParentNone {
			reasons = append(reasons, stuck(ParentRuleWithNoParent, "rule %d at stage %s leases a task's parent, but applies only to tasks that have none", rule.ID, stage.Key).
				fixedBy(op.StageRulesDelete.Name, "id", text(rule.ID)))
		}
		if rule.Target == op.TargetTask && slices.Contains(stage.ChecksFor(plainest(rule.Scope), op.CheckCreate), pool.RequiresCheck) {
			reasons = append(reasons, stuck(PoolCheckReset,
				"pool %s starts only once check %s has passed, but stage %s sets it to pending on entry", pool.Name, pool.RequiresCheck, stage.Key))
		}
	}
	return reasons
}

func (b Board) lintSchedules() (reasons []Reason) {
	for _, schedule := range b.Schedules {
		pool, user := b.Pools[schedule.PoolID], "scheduled rule "+text(schedule.ID)
		reasons = append(reasons, b.lintPool(pool, user)...)
		needed := op.ScopeSpace
		if schedule.Subject == op.SubjectWorkflow {
			needed = op.ScopeWorkflow
		}
		if !slices.Contains(pool.LeaseScopes, needed) && !slices.Contains(pool.LeaseScopes, op.ScopeSpace) {
			reasons = append(reasons, stuck(ScopesReachNothing,
				"%s leases pool %s at the %s, where its lease_scopes reach no task; add the scope %s", user, pool.Name, schedule.Subject, needed))
		}
	}
	return reasons
}

// lintPool says why the pool will start no worker for its user, a stage or a scheduled rule.
func (b Board) lintPool(pool BoardPool, user string) (reasons []Reason) {
	uses, id := user+" uses pool "+pool.Name, text(pool.ID)
	if pool.Archived {
		return []Reason{stuck(ArchivedPool, "%s, which is archived", uses).fixedBy(op.PoolsUnarchive.Name, "id", id)}
	}
	if pool.Paused {
		reasons = append(reasons, stuck(PausedPool, "%s, which is paused", uses).fixedBy(op.PoolsUpdate.Name, "id", id, "paused", "false"))
	}
	if pool.Size == 0 {
		reasons = append(reasons, stuck(EmptyPool, "%s, whose size is 0", uses).fixedBy(op.PoolsUpdate.Name, "id", id, "size", "1"))
	}
	needed := VCPUs(pool.Millicpus)
	tooLarge := func(name string, ceiling Ceiling) Reason {
		return stuck(LeaseExceedsCeiling, "%s, whose leases need %g vCPU, more than the %s ceiling of %g", uses, needed, name, VCPUs(*ceiling.Limit))
	}
	if pool.Millicpus > b.Room.Space.Free() {
		reasons = append(reasons, tooLarge("space", b.Room.Space).fixedBy(op.SpacesUpdate.Name, "max_vcpus", strconv.FormatFloat(needed, 'f', -1, 64)))
	}
	if pool.Millicpus > b.Room.Instance.Free() {
		reasons = append(reasons, tooLarge("instance", b.Room.Instance))
	}
	if pool.LLMProblem != "" {
		reasons = append(reasons, stuck(NoLLMToken, "%s, whose agent has no LLM token: %s", uses, pool.LLMProblem))
	}
	return reasons
}
