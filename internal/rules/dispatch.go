package rules

import (
	"slices"
	"time"

	"cadence/api/op"
)

// Stay is a task at its stage, with all that dispatch and the sentinel read.
type Stay struct {
	Task          Task
	Stage         Stage
	SpaceArchived bool
	// Pools has the pools that the stage's assignment rules name for the task.
	Pools []PoolWork
	// Saving has the leases whose turn at the task is over, and whose work has yet to reach its branch.
	Saving []int64
	// InboundQueued is true while an inbound event waits for its turn at the task.
	InboundQueued bool
	// Gates has the stages in Destinations, by id.
	Gates          map[int64]Gate
	Now            time.Time
	AbandonedAfter time.Duration
	// NextStageKey names the workflow's next open stage, if there is one. Only explanations read it.
	NextStageKey string
	// Proposal is needed only to explain.
	Proposal *Proposal
}

// PoolWork is what one pool has done at a subject.
type PoolWork struct {
	ID       int64
	Name     string
	Archived bool
	// Active is true while any lease of the pool is active there, and ActiveHere while one that was
	// minted in this stay is.
	Active, ActiveHere bool
	// Last is the state of its newest lease, or empty if it has had none in this stay.
	Last        op.LeaseState
	LastEndedAt time.Time
	// Losses counts its lost leases since the last reset, and Blocked says that they have already
	// led to a hold. Both matter only when the last lease was lost.
	Losses  int64
	Blocked bool
}

// Dependency is one task's wait for another.
type Dependency struct {
	ID              int64
	BlockerKey      string
	BlockerArchived bool
	Until           op.Until
	Resolution      *op.Resolution
	// FromWorkflowID and FromPosition place the first stage at which it blocks. Zero means all.
	FromWorkflowID int64
	FromPosition   int32
}

// Cleared reports whether a blocker with that resolution has reached what is waited for.
func Cleared(until op.Until, resolution *op.Resolution) bool {
	return resolution != nil && (until == op.UntilResolved || *resolution == op.ResolutionCompleted)
}

// blocksAt errs on the side of waiting in another workflow, where stages cannot be compared.
func (d Dependency) blocksAt(stage Stage) bool {
	before := d.FromWorkflowID == stage.WorkflowID && stage.Position < d.FromPosition
	return !before && !Cleared(d.Until, d.Resolution)
}

func (s Stay) dependencies() []Reason {
	var reasons []Reason
	for _, d := range s.Task.Dependencies {
		if !d.blocksAt(s.Stage) {
			continue
		}
		reason := passing(DependencyOpen, "it depends on %s, which is not yet %s", d.BlockerKey, d.Until)
		if d.Resolution != nil {
			reason = stuck(DependencyOpen, "it depends on %s being completed, but that task was resolved as %s", d.BlockerKey, *d.Resolution)
		} else if d.BlockerArchived {
			reason = stuck(DependencyOpen, "it depends on %s, which was archived before it was %s", d.BlockerKey, d.Until)
		}
		reasons = append(reasons, reason.fixedBy(op.DependenciesDelete.Name, "id", text(d.ID)))
	}
	return reasons
}

func (s Stay) hold() []Reason {
	if !s.Task.Hold.Blocks() {
		return nil
	}
	if s.Task.Hold.Is(op.CauseQuestion) {
		return []Reason{awaitingAnswer(s.Task)}
	}
	return []Reason{
		stuck(BlockingHold, "it has a blocking hold: %s", s.Task.Hold.Reason).fixedBy(op.TasksClearHold.Name, "id", s.Task.Key),
	}
}

// Suppression says why no assignment rule or inbound rule may start a pool on the task.
func (s Stay) Suppression() []Reason {
	return slices.Concat(s.hold(), s.dependencies(), unpassedChecks(s.Task, s.Stage))
}

// owed returns the assignment rules that apply and have yet to mint in this stay.
func (s Stay) owed() []Rule {
	return slices.DeleteFunc(s.Stage.RulesFor(s.Task, op.RuleAssignment), func(rule Rule) bool {
		nothingToLease := rule.Target == op.TargetParent && s.Task.Parent == op.ParentNone
		return nothingToLease || !slices.Contains(s.Task.OwedRuleIDs, rule.ID)
	})
}

// Assignments returns the assignment rules that mint now.
func (s Stay) Assignments() []Rule {
	if s.Task.Archived || s.Task.ResolvedByHand || len(s.Suppression()) > 0 {
		return nil
	}
	return slices.DeleteFunc(s.owed(), func(rule Rule) bool { return s.pool(rule.PoolID).Archived })
}

func (s Stay) pool(id int64) PoolWork {
	for _, pool := range s.Pools {
		if pool.ID == id {
			return pool
		}
	}
	return PoolWork{}
}

// staff returns the pools that the stage's rules put to work on the task itself.
func (s Stay) staff() []PoolWork {
	assignments := s.Stage.RulesFor(s.Task, op.RuleAssignment)
	return slices.DeleteFunc(slices.Clone(s.Pools), func(pool PoolWork) bool {
		return !slices.ContainsFunc(assignments, func(rule Rule) bool {
			return rule.PoolID == pool.ID && rule.Target == op.TargetTask
		})
	})
}
