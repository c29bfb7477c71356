package board

import (
	"context"
	"slices"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

// CreateWIP handles wip_constraints_create.
func CreateWIP(ctx context.Context, tx *engine.Tx, in op.WIPConstraintCreate) (op.WIPConstraint, error) {
	workflow, err := tx.Workflow(ctx, in.WorkflowID)
	if err != nil {
		return op.WIPConstraint{}, err
	}
	stageIDs, err := countedStages(ctx, tx, db.WIPConstraint{WorkflowID: workflow.ID}, in.StageIDs)
	if err != nil {
		return op.WIPConstraint{}, err
	}
	wip, err := tx.DB.WIPConstraintCreate(ctx, db.WIPConstraintCreateParams{
		SpaceID: tx.Space.ID, WorkflowID: workflow.ID, StageIDs: stageIDs, MaxTasks: in.Limit, CreatedAt: tx.Now,
	})
	tx.WIPChanged(wip.ID)
	return wipView(wip), err
}

// GetWIP handles wip_constraints_get.
func GetWIP(ctx context.Context, tx *engine.Tx, in op.ByID) (op.WIPConstraint, error) {
	wip, err := findWIP(ctx, tx, in.ID)
	return wipView(wip), err
}

// ListWIPs handles wip_constraints_list.
func ListWIPs(ctx context.Context, tx *engine.Tx, in op.WorkflowPage) (op.List[op.WIPConstraint], error) {
	return paging.List(in.Page, func(w paging.Window) ([]db.WIPConstraint, error) {
		workflowID, err := workflowFilter(ctx, tx, in.WorkflowID)
		if err != nil {
			return nil, err
		}
		return tx.DB.WIPConstraintsList(ctx, db.WIPConstraintsListParams{SpaceID: tx.Space.ID, WorkflowID: workflowID, AfterID: w.After, MaxRows: w.Rows()})
	}, func(wip db.WIPConstraint) (int64, op.WIPConstraint) { return wip.ID, wipView(wip) })
}

// UpdateWIP handles wip_constraints_update.
func UpdateWIP(ctx context.Context, tx *engine.Tx, in op.WIPConstraintUpdate) (op.WIPConstraint, error) {
	wip, err := findWIP(ctx, tx, in.ID)
	before := wip.StageIDs
	if err == nil && len(in.StageIDs) > 0 {
		wip.StageIDs, err = countedStages(ctx, tx, wip, in.StageIDs)
	}
	if err != nil {
		return op.WIPConstraint{}, err
	}
	op.Apply(&wip.MaxTasks, in.Limit)
	err = tx.DB.WIPConstraintSave(ctx, db.WIPConstraintSaveParams{ID: wip.ID, StageIDs: wip.StageIDs, MaxTasks: wip.MaxTasks})
	if err == nil && !slices.Equal(before, wip.StageIDs) {
		// Any waiting task may now be outside the set or inside it, not only the first in line.
		err = gatesChanged(ctx, tx, before...)
	}
	tx.WIPChanged(wip.ID)
	return wipView(wip), err
}

// DeleteWIP handles wip_constraints_delete.
func DeleteWIP(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Deleted, error) {
	wip, err := findWIP(ctx, tx, in.ID)
	if err != nil {
		return op.Deleted{}, err
	}
	tx.WIPChanged(wip.ID)
	return op.Deleted{ID: wip.ID, Deleted: true}, tx.DB.WIPConstraintDelete(ctx, wip.ID)
}

func findWIP(ctx context.Context, tx *engine.Tx, ref op.Ref) (db.WIPConstraint, error) {
	wip, err := tx.DB.WIPConstraintGet(ctx, tx.Space.ID, ref.ID())
	return wip, engine.OrNotFound(err, "WIP constraint", ref)
}

// countedStages resolves the stages that a constraint is to count, which no other may count already.
func countedStages(ctx context.Context, tx *engine.Tx, wip db.WIPConstraint, refs []op.Ref) ([]int64, error) {
	ids, err := idSet(refs, func(ref op.Ref) (int64, error) {
		stage, err := stageIn(ctx, tx, &wip.WorkflowID, "stage_ids", ref)
		return stage.ID, err
	})
	if err != nil {
		return nil, err
	}
	others, err := tx.DB.WIPConstraintsOf(ctx, wip.WorkflowID)
	for _, other := range others {
		if other.ID != wip.ID && slices.Equal(other.StageIDs, ids) {
			return nil, op.Conflict(codeAlreadyExists, "WIP constraint %d already counts exactly these stages; change its limit instead", other.ID)
		}
	}
	return ids, err
}

func wipView(w db.WIPConstraint) op.WIPConstraint {
	return op.WIPConstraint{ID: w.ID, WorkflowID: w.WorkflowID, StageIDs: w.StageIDs, Limit: w.MaxTasks, CreatedAt: w.CreatedAt}
}
