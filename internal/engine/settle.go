package engine

import (
	"context"
	"slices"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

// settle applies the stage's rules to a task as it now stands: dispatch, lost leases, the inbound
// queue, then the sentinel. It depends only on the record, so running it again, or late, is always right.
func (tx *Tx) settle(ctx context.Context, task *db.Task) error {
	stay, err := tx.Stay(ctx, task)
	if err != nil {
		return err
	}
	if err := tx.runAssignments(ctx, task, &stay); err != nil {
		return err
	}
	if err := tx.recoverLosses(ctx, task, &stay); err != nil {
		return err
	}
	if err := tx.runInboundQueue(ctx, task, &stay); err != nil {
		return err
	}
	return tx.runSentinel(ctx, task, stay)
}

func (tx *Tx) runSentinel(ctx context.Context, task *db.Task, stay rules.Stay) error {
	if err := tx.addGates(ctx, task, &stay); err != nil {
		return err
	}
	verdict := stay.Sentinel()
	if verdict.Move != nil {
		to := stay.Gates[verdict.Move.ToStageID].Stage
		return tx.relocate(ctx, task, &to, op.EntryData{RuleID: verdict.Move.ID})
	}
	if verdict.Hold != nil {
		if err := tx.holdTask(ctx, task, verdict.Hold); err != nil {
			return err
		}
	}
	if len(verdict.WIPWaits) > 1 {
		// A task is woken by one constraint only, so it polls for the others.
		verdict.LookAgainAt = new(tx.Now.Add(tx.Engine.SentinelInterval))
	}
	var wipWait *int64
	if len(verdict.WIPWaits) > 0 {
		wipWait = &verdict.WIPWaits[0]
	}
	if op.Value(task.ReviewAt).Equal(op.Value(verdict.LookAgainAt)) && op.Value(task.WIPWaitID) == op.Value(wipWait) {
		return nil
	}
	task.ReviewAt = verdict.LookAgainAt
	tx.setWIPWait(task, wipWait)
	return tx.storeTask(ctx, task)
}

// settleApart settles a task in a savepoint, so that one that errors spoils nothing else.
func (tx *Tx) settleApart(ctx context.Context, taskID int64) error {
	failure, err := tx.Attempt(ctx, func() error {
		task, err := tx.task(ctx, taskID)
		if err != nil {
			return err
		}
		return tx.settle(ctx, task)
	})
	if err != nil || failure == nil {
		return err
	}
	tx.Engine.Log.ErrorContext(ctx, "evaluating a task's rules failed", "task_id", taskID, "error", failure)
	return tx.countSentinelError(ctx, taskID)
}

func (tx *Tx) countSentinelError(ctx context.Context, taskID int64) error {
	task, err := tx.task(ctx, taskID)
	if err != nil {
		return err
	}
	task.ReviewAt = new(tx.Now.Add(tx.Engine.SentinelInterval))
	tx.setWIPWait(task, nil)
	// The rules themselves may be what cannot be read, so this does without them.
	stage, err := tx.DB.StageGet(ctx, tx.Space.ID, task.StageID)
	if err != nil {
		return err
	}
	facts, err := tx.scopeFacts(ctx, task)
	if err != nil {
		return err
	}
	stay := rules.Stay{
		Task: facts, SpaceArchived: tx.Space.ArchivedAt != nil,
		Stage: rules.Stage{Archived: stage.Stage.ArchivedAt != nil, AutoAdvance: stage.AutoAdvanceEnabled},
	}
	if len(stay.Unwatched()) == 0 {
		task.SentinelErrors++
		tx.Note(task.ID, op.SentinelErrored, op.EntryData{Summary: "evaluating the stage's rules failed"})
		if task.SentinelErrors >= rules.MaxSentinelErrors {
			return tx.holdTask(ctx, task, rules.SentinelErrorHold(stage.Stage.Key))
		}
	}
	return tx.storeTask(ctx, task)
}

// oweAssignments makes every assignment rule now at the task's stage mint once more.
func (tx *Tx) oweAssignments(ctx context.Context, task *db.Task) error {
	stage, err := tx.stage(ctx, task.StageID)
	if err != nil {
		return err
	}
	task.OwedRuleIDs = []int64{}
	for _, rule := range stage.Rules {
		if rule.Kind == op.RuleAssignment {
			task.OwedRuleIDs = append(task.OwedRuleIDs, rule.ID)
		}
	}
	return tx.SaveTask(ctx, task)
}

// oweUndoneWork is for a lease that is stopped before it has done its stay's work, with no hold of
// its own to say so. Its pool's rules mint again once they can, and until then the sentinel does
// not take the work for done.
func (tx *Tx) oweUndoneWork(ctx context.Context, task *db.Task, lease *db.Lease) error {
	stage, err := tx.stage(ctx, task.StageID)
	if err != nil || lease.Stay != task.Stay {
		return err
	}
	for _, rule := range stage.Rules {
		staffs := rule.Kind == op.RuleAssignment && rule.Target == op.TargetTask && rule.PoolID == lease.PoolID
		if staffs && !slices.Contains(task.OwedRuleIDs, rule.ID) {
			// As on entry, the lease that is on its way out must not be reused.
			task.OwedRuleIDs, task.OwedByEntry = append(task.OwedRuleIDs, rule.ID), true
		}
	}
	return tx.SaveTask(ctx, task)
}

func (tx *Tx) runAssignments(ctx context.Context, task *db.Task, stay *rules.Stay) error {
	assignments := stay.Assignments()
	if len(assignments) == 0 {
		return nil
	}
	// A new lease is added to the snapshot. Anything else that minting does has it taken again.
	stale := false
	for _, rule := range assignments {
		order := Order{PoolID: rule.PoolID, Subject: TaskSubject(task), Origin: op.OriginStageRule, queuesSuccessor: task.OwedByEntry}
		if rule.Target == op.TargetParent {
			parent, err := tx.task(ctx, *task.ParentID)
			if err != nil {
				return err
			}
			order.Subject, order.Origin = TaskSubject(parent), op.OriginParentRule
		}
		if order.Subject.Task.ArchivedAt == nil {
			minted, err := tx.Mint(ctx, order)
			if err != nil {
				return err
			}
			if stale = stale || minted.Lease == nil || minted.Reused; !stale && order.Subject.Task == task {
				countWork(stay.Pools, order.Subject, minted.Lease)
			}
		}
		if task.Hold.Blocks() {
			// The cap on runaway work held the task instead, so this rule and the rest are still owed.
			break
		}
		task.OwedRuleIDs = slices.DeleteFunc(slices.Clone(task.OwedRuleIDs), func(id int64) bool { return id == rule.ID })
	}
	task.OwedByEntry = task.OwedByEntry && task.Hold.Blocks()
	stay.Task.OwedRuleIDs = task.OwedRuleIDs
	if err := tx.storeTask(ctx, task); err != nil || !stale {
		return err
	}
	return tx.refreshWork(ctx, task, stay)
}
