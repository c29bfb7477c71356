package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

// Move takes a task to a stage, of its own workflow or another.
func (tx *Tx) Move(ctx context.Context, task *db.Task, to *rules.Stage, force bool) error {
	if err := tx.requireMovable(task); err != nil {
		return err
	}
	if err := tx.requireMayForce(force); err != nil || to.ID == task.StageID {
		return err
	}
	if to.WorkflowID != task.WorkflowID {
		if err := tx.requireSoleWorker(ctx, task); err != nil {
			return err
		}
	}
	if err := tx.passGate(ctx, task, to, force); err != nil {
		return err
	}
	return tx.relocate(ctx, task, to, op.EntryData{Forced: force})
}

func (tx *Tx) requireMovable(task *db.Task) error {
	if err := RequireUnarchived(task); err != nil {
		return err
	}
	return tx.requireUnlocked(task)
}

func (tx *Tx) requireMayForce(force bool) error {
	if force && tx.Role != op.RoleAdmin {
		return op.Forbidden("only an admin can force a task past a stage's gates")
	}
	return nil
}

// requireSoleWorker keeps a worker from transferring a task from under another lease.
func (tx *Tx) requireSoleWorker(ctx context.Context, task *db.Task) error {
	if tx.Caller.Lease == nil {
		return nil
	}
	active, err := tx.activeLeases(ctx, TaskSubject(task))
	for _, lease := range active {
		if lease.ID != tx.Caller.Lease.ID {
			return op.Conflict("active_leases", "task %s has another active lease (%d), so a worker cannot transfer it", task.Key, lease.ID)
		}
	}
	return err
}

func (tx *Tx) gate(ctx context.Context, task *db.Task, facts rules.Task, to *rules.Stage) (rules.Gate, error) {
	// A move inside a set is no entry, unless it reopens the task and so adds to the count.
	resolution, ruled := rules.ResolutionOnEntry(facts, *to)
	from := task.StageID
	if task.Resolution != nil && ruled && resolution == nil {
		from = 0
	}
	full, err := tx.fullWIPs(ctx, to, from)
	return rules.Gate{Stage: *to, Full: full}, err
}

func (tx *Tx) passGate(ctx context.Context, task *db.Task, to *rules.Stage, force bool) error {
	if force && !to.Archived {
		return nil
	}
	facts, err := tx.gateFacts(ctx, task)
	if err != nil {
		return err
	}
	gate, err := tx.gate(ctx, task, facts, to)
	if err != nil {
		return err
	}
	return Refusal(gate.Refusals(facts))
}

// Refusal turns the rules' reasons into the refusal that a caller gets, or nil if there are none.
func Refusal(reasons []rules.Reason) error {
	if len(reasons) == 0 {
		return nil
	}
	messages := make([]string, len(reasons))
	for i, reason := range reasons {
		messages[i] = reason.Message
	}
	code := reasons[0].Code
	if code == rules.RequiredCheck {
		code = op.CodeCheckRequired
	}
	return op.Conflict(code, "%s", strings.Join(messages, "; "))
}

// relocate moves a task whose way is clear.
func (tx *Tx) relocate(ctx context.Context, task *db.Task, to *rules.Stage, data op.EntryData) error {
	from, err := tx.stage(ctx, task.StageID)
	if err != nil {
		return err
	}
	kind := op.TaskTransitioned
	data.FromStageID, data.From, data.ToStageID, data.To = from.ID, from.Key, to.ID, to.Key
	data.Summary = fmt.Sprintf("moved from %s to %s", from.Key, to.Key)
	if from.WorkflowID != to.WorkflowID {
		kind = op.TaskTransferred
		data.Summary = fmt.Sprintf("transferred from %s/%s to %s/%s", from.WorkflowKey, from.Key, to.WorkflowKey, to.Key)
	}
	tx.Note(task.ID, kind, data)

	if kind == op.TaskTransitioned && task.Hold != nil && !task.Hold.Blocks() {
		if err := tx.dropHold(ctx, task); err != nil {
			return err
		}
		if err := tx.DB.PoolLossesReset(ctx, task.ID, 0); err != nil {
			return err
		}
	}
	err = tx.cancelLeasesOn(ctx, task, "the task left the stage", func(lease db.Lease) bool {
		return lease.State == op.LeasePending && lease.Origin == op.OriginStageRule && lease.Stay == task.Stay
	})
	if err != nil {
		return err
	}
	if err := tx.leaveWIPs(ctx, task); err != nil {
		return err
	}
	if err := tx.voidLaterVerdicts(ctx, task, from, to); err != nil {
		return err
	}
	return tx.enter(ctx, task, to)
}

// enter is the one path by which a created, moved or transferred task begins a stay, its gates passed.
func (tx *Tx) enter(ctx context.Context, task *db.Task, stage *rules.Stage) error {
	defer tx.actAsSystem()()
	task.WorkflowID, task.StageID, task.StageEnteredAt = stage.WorkflowID, stage.ID, tx.Now
	task.Stay, task.SentinelErrors, task.ReviewAt, task.OwedByEntry = task.Stay+1, 0, nil, true
	tx.setWIPWait(task, nil)

	facts, err := tx.scopeFacts(ctx, task)
	if err != nil {
		return err
	}
	if resolution, ruled := rules.ResolutionOnEntry(facts, *stage); ruled {
		if err := tx.setResolution(ctx, task, resolution); err != nil {
			return err
		}
	}
	for _, code := range stage.ChecksFor(facts, op.CheckCreate) {
		if _, err := tx.recordCheck(ctx, task, code, Verdict{State: op.CheckPending}); err != nil {
			return err
		}
	}
	entries, err := tx.DB.StageEntryCount(ctx, task.ID, stage.ID)
	if err != nil {
		return err
	}
	if hold := rules.ReentryHold(*stage, entries); hold != nil {
		if err := tx.holdTask(ctx, task, hold); err != nil {
			return err
		}
	}
	return tx.oweAssignments(ctx, task)
}

func (tx *Tx) cancelLeasesOn(ctx context.Context, task *db.Task, reason string, chosen func(db.Lease) bool) error {
	active, err := tx.activeLeases(ctx, TaskSubject(task))
	if err != nil {
		return err
	}
	for _, lease := range slices.Backward(active) {
		if !chosen(lease) {
			continue
		}
		if err := tx.oweUndoneWork(ctx, task, &lease); err != nil {
			return err
		}
		if err := tx.CancelLease(ctx, &lease, reason, false); err != nil {
			return err
		}
	}
	return nil
}
