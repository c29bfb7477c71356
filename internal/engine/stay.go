package engine

import (
	"context"
	"encoding/json"
	"slices"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

// scopeFacts returns what rule scopes read of a task, with the flags on its own row.
func (tx *Tx) scopeFacts(ctx context.Context, task *db.Task) (rules.Task, error) {
	resolvedHere := task.ResolvedInStay != nil && *task.ResolvedInStay == task.Stay
	facts := rules.Task{
		Key: task.Key, Type: op.Value(task.Type), Labels: task.Labels, Properties: task.Properties,
		Parent: op.ParentNone, Hold: task.Hold, Archived: task.ArchivedAt != nil, OwedRuleIDs: task.OwedRuleIDs,
		ResolvedHere: resolvedHere, ResolvedByHand: resolvedHere && op.Value(task.ResolvedBy) != System,
	}
	if task.ParentID == nil {
		return facts, nil
	}
	parent, err := tx.task(ctx, *task.ParentID)
	if err != nil {
		return facts, err
	}
	if facts.Parent = op.ParentOpen; parent.Resolution != nil {
		facts.Parent = op.ParentResolved
	}
	return facts, nil
}

// gateFacts adds the task's checks to its scopeFacts.
func (tx *Tx) gateFacts(ctx context.Context, task *db.Task) (rules.Task, error) {
	facts, _, err := tx.factsAndTies(ctx, task)
	return facts, err
}

func (tx *Tx) factsAndTies(ctx context.Context, task *db.Task) (facts rules.Task, ties db.TaskTiesRow, err error) {
	if facts, err = tx.scopeFacts(ctx, task); err != nil || task.ID == 0 {
		return facts, ties, err
	}
	if ties, err = tx.besideTasks.TaskTies(ctx, task.ID); err != nil {
		return facts, ties, err
	}
	if !ties.HasLeases {
		tx.leasing[TaskSubject(task).key()] = neverLeased
	}
	err = json.Unmarshal(ties.Checks, &facts.Checks)
	return facts, ties, err
}

// Stay takes the snapshot of a task at its stage that the rules decide on.
func (tx *Tx) Stay(ctx context.Context, task *db.Task) (rules.Stay, error) {
	stay := rules.Stay{SpaceArchived: tx.Space.ArchivedAt != nil, Now: tx.Now, AbandonedAfter: tx.Engine.AbandonedAfter}
	stage, err := tx.stage(ctx, task.StageID)
	if err != nil {
		return stay, err
	}
	facts, ties, err := tx.factsAndTies(ctx, task)
	if err != nil {
		return stay, err
	}
	stay.Stage, stay.Task, stay.InboundQueued = *stage, facts, ties.HasQueuedMatches
	if stay.Saving, err = tx.saving(ctx, task, stage); err != nil {
		return stay, err
	}
	if ties.HasDependencies {
		if stay.Task.Dependencies, err = tx.dependencyFacts(ctx, task); err != nil {
			return stay, err
		}
	}
	return stay, tx.refreshWork(ctx, task, &stay)
}

func (tx *Tx) dependencyFacts(ctx context.Context, task *db.Task) ([]rules.Dependency, error) {
	rows, err := tx.DB.DependenciesOf(ctx, task.ID)
	dependencies := make([]rules.Dependency, len(rows))
	for i, d := range rows {
		dependencies[i] = rules.Dependency{
			ID: d.ID, BlockerKey: d.BlockerKey, BlockerArchived: d.ArchivedAt != nil, Until: d.Until, Resolution: d.Resolution,
			FromWorkflowID: op.Value(d.FromWorkflowID), FromPosition: op.Value(d.FromPosition),
		}
	}
	return dependencies, err
}

// refreshWork reads the part of a snapshot that dispatch changes.
func (tx *Tx) refreshWork(ctx context.Context, task *db.Task, stay *rules.Stay) (err error) {
	stay.Task.Hold, stay.Task.OwedRuleIDs = task.Hold, task.OwedRuleIDs
	var poolIDs []int64
	for _, rule := range stay.Stage.RulesFor(stay.Task, op.RuleAssignment) {
		if !slices.Contains(poolIDs, rule.PoolID) {
			poolIDs = append(poolIDs, rule.PoolID)
		}
	}
	if stay.Pools, err = tx.poolWork(ctx, TaskSubject(task), poolIDs); err != nil {
		return err
	}
	if !slices.ContainsFunc(stay.Pools, func(pool rules.PoolWork) bool { return pool.Last == op.LeaseLost }) {
		return nil
	}
	losses, err := tx.DB.PoolLossesOn(ctx, task.ID)
	for _, loss := range losses {
		if i := slices.Index(poolIDs, loss.PoolID); i >= 0 {
			stay.Pools[i].Losses, stay.Pools[i].Blocked = int64(loss.Losses), loss.Blocked
		}
	}
	return err
}

// poolWork returns what each pool has done at the subject, in the order asked.
func (tx *Tx) poolWork(ctx context.Context, subject Subject, poolIDs []int64) ([]rules.PoolWork, error) {
	if len(poolIDs) == 0 {
		return nil, nil
	}
	leases, err := tx.latestLeases(ctx, subject, poolIDs)
	if err != nil {
		return nil, err
	}
	works := make([]rules.PoolWork, len(poolIDs))
	for i, id := range poolIDs {
		pool, err := tx.pool(ctx, id)
		if err != nil {
			return nil, err
		}
		works[i] = rules.PoolWork{ID: id, Name: pool.Name, Archived: pool.ArchivedAt != nil}
	}
	for _, lease := range leases {
		countWork(works, subject, &lease)
	}
	return works, nil
}

func (tx *Tx) latestLeases(ctx context.Context, subject Subject, poolIDs []int64) ([]db.Lease, error) {
	if tx.leasing[subject.key()] == neverLeased {
		return nil, nil
	}
	leases, err := tx.besideTasks.LeasesLatestAt(ctx, db.LeasesLatestAtParams{SubjectKind: subject.Kind, SubjectID: subject.ID, PoolIDs: poolIDs})
	if err == nil && !slices.ContainsFunc(leases, func(lease db.Lease) bool { return !lease.State.Ended() }) {
		tx.leasing[subject.key()] = noneActive
	}
	return leases, err
}

// countWork adds a lease to its pool's work, of which it must be the newest so far.
func countWork(works []rules.PoolWork, subject Subject, lease *db.Lease) {
	i := slices.IndexFunc(works, func(work rules.PoolWork) bool { return work.ID == lease.PoolID })
	if i < 0 {
		return
	}
	work, active := &works[i], !lease.State.Ended()
	work.Active = work.Active || active
	if lease.Stay == subject.stay() {
		work.ActiveHere = work.ActiveHere || active
		work.Last, work.LastEndedAt = lease.State, op.Value(lease.EndedAt)
	}
}

// addGates completes a snapshot for the sentinel.
func (tx *Tx) addGates(ctx context.Context, task *db.Task, stay *rules.Stay) error {
	stay.Gates = map[int64]rules.Gate{}
	for _, id := range stay.Destinations() {
		to, err := tx.stage(ctx, id)
		if err != nil {
			return err
		}
		if stay.Gates[id], err = tx.gate(ctx, task, stay.Task, to); err != nil {
			return err
		}
	}
	return nil
}
