package engine

import (
	"context"
	"slices"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

func (tx *Tx) stagesAfter(ctx context.Context, stage *rules.Stage) (later []*rules.Stage, err error) {
	rows, err := tx.DB.StagesOfWorkflows(ctx, []int64{stage.WorkflowID})
	for _, row := range rows {
		if row.Position <= stage.Position || row.ArchivedAt != nil {
			continue
		}
		next, err := tx.stage(ctx, row.ID)
		if err != nil {
			return nil, err
		}
		later = append(later, next)
	}
	return later, err
}

// voidLaterVerdicts puts back to pending the passed checks of the stages that a task is sent back
// before. Its branch is about to change, and they would let the new work skip those stages.
func (tx *Tx) voidLaterVerdicts(ctx context.Context, task *db.Task, from, to *rules.Stage) error {
	if !to.HasRepository || (from.WorkflowID == to.WorkflowID && from.Position < to.Position) {
		return nil
	}
	defer tx.actAsSystem()()
	facts, err := tx.gateFacts(ctx, task)
	if err != nil {
		return err
	}
	later, err := tx.stagesAfter(ctx, to)
	for _, stage := range later {
		for _, code := range stage.ChecksFor(facts, op.CheckCreate) {
			// What the stage itself requires is about work that came before it.
			if facts.Check(code) != op.CheckPassed || slices.Contains(to.ChecksFor(facts, op.CheckRequire), code) {
				continue
			}
			if _, err := tx.recordCheck(ctx, task, code, Verdict{State: op.CheckPending}); err != nil {
				return err
			}
			facts.Checks[code] = op.CheckPending
		}
	}
	return err
}

// requireEarnedCompletion keeps a worker from calling a branch completed ahead of the checks that
// its workflow requires for that. Where several stages complete a task, the checks of one will do.
func (tx *Tx) requireEarnedCompletion(ctx context.Context, task *db.Task, resolution op.Resolution) error {
	if tx.Caller.Lease == nil || resolution != op.ResolutionCompleted {
		return nil
	}
	current, err := tx.stage(ctx, task.StageID)
	if err != nil || !current.HasRepository {
		return err
	}
	facts, err := tx.gateFacts(ctx, task)
	if err != nil {
		return err
	}
	later, err := tx.stagesAfter(ctx, current)
	if err != nil {
		return err
	}
	var unmet []rules.Reason
	for _, stage := range later {
		if ruled, _ := rules.ResolutionOnEntry(facts, *stage); op.Value(ruled) != resolution {
			continue
		}
		if unmet = (rules.Gate{Stage: *stage}).Refusals(facts); len(unmet) == 0 {
			break
		}
	}
	return Refusal(unmet)
}
