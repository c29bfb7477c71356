package engine

import (
	"context"
	"slices"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

// maxExcess is how far past its limit a set is counted. Forced moves and a lowered limit put it there.
const maxExcess = 1000

func (tx *Tx) wipsOver(ctx context.Context, workflowID, stageID int64) ([]db.WIPConstraint, error) {
	all, err := tx.ofSetup(workflowID, func() ([]db.WIPConstraint, error) { return tx.DB.WIPConstraintsOf(ctx, workflowID) })
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(all), func(wip db.WIPConstraint) bool { return !slices.Contains(wip.StageIDs, stageID) }), nil
}

// fullWIPs returns the constraints with no room that a task would enter, coming from that stage.
func (tx *Tx) fullWIPs(ctx context.Context, to *rules.Stage, fromStageID int64) ([]rules.WIP, error) {
	wips, err := tx.wipsOver(ctx, to.WorkflowID, to.ID)
	if err != nil {
		return nil, err
	}
	var full []rules.WIP
	for _, wip := range wips {
		if slices.Contains(wip.StageIDs, fromStageID) {
			continue
		}
		open, err := tx.DB.TaskCountOpenAt(ctx, wip.StageIDs, wip.MaxTasks+maxExcess)
		if err != nil {
			return nil, err
		}
		if open >= int64(wip.MaxTasks) {
			full = append(full, rules.WIP{ID: wip.ID, Limit: wip.MaxTasks, Open: open})
		}
	}
	return full, nil
}

// requireWIPRoom refuses to reopen or unarchive a task where it would be one too many.
func (tx *Tx) requireWIPRoom(ctx context.Context, task *db.Task) error {
	stage, err := tx.stage(ctx, task.StageID)
	if err != nil {
		return err
	}
	full, err := tx.fullWIPs(ctx, stage, 0)
	if err != nil {
		return err
	}
	return Refusal(rules.Gate{Stage: rules.Stage{Key: stage.Key}, Full: full}.Refusals(rules.Task{}))
}

// leaveWIPs offers the task's place at its stage to whoever waits for it.
func (tx *Tx) leaveWIPs(ctx context.Context, task *db.Task) error {
	wips, err := tx.wipsOver(ctx, task.WorkflowID, task.StageID)
	for _, wip := range wips {
		tx.freedWIPs = append(tx.freedWIPs, wip.ID)
	}
	return err
}

// setWIPWait passes the turn on when a task stops waiting for a constraint, which may have more room.
func (tx *Tx) setWIPWait(task *db.Task, constraintID *int64) {
	if task.WIPWaitID != nil && *task.WIPWaitID != op.Value(constraintID) {
		tx.freedWIPs = append(tx.freedWIPs, *task.WIPWaitID)
	}
	task.WIPWaitID = constraintID
}
