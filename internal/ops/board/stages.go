package board

import (
	"cmp"
	"context"
	"slices"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
)

const defaultReentryLimit = 3

// CreateStage handles stages_create.
func CreateStage(ctx context.Context, tx *engine.Tx, in op.StageCreate) (op.Stage, error) {
	workflow, err := tx.Workflow(ctx, in.WorkflowID)
	if err != nil {
		return op.Stage{}, err
	}
	stage, err := insertStage(ctx, tx, workflow, in.NewStage, cmp.Or(in.Position, op.MaxStages))
	if err != nil {
		return op.Stage{}, err
	}
	if err := renumber(ctx, tx, &stage); err != nil {
		return op.Stage{}, err
	}
	return stageView(stage), tx.StagesChanged(ctx)
}

// GetStage handles stages_get.
func GetStage(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Stage, error) {
	stage, err := stageIn(ctx, tx, nil, "id", in.ID)
	return stageView(stage), err
}

// ListStages handles stages_list.
func ListStages(ctx context.Context, tx *engine.Tx, in op.WorkflowPage) (op.List[op.Stage], error) {
	return listInOrder(in.Page, func(skip int64, rows int32) ([]db.Stage, error) {
		workflowID, err := workflowFilter(ctx, tx, in.WorkflowID)
		if err != nil {
			return nil, err
		}
		return tx.DB.StagesList(ctx, db.StagesListParams{SpaceID: tx.Space.ID, WorkflowID: workflowID, Skip: skip, MaxRows: rows})
	}, stageView)
}

// UpdateStage handles stages_update.
func UpdateStage(ctx context.Context, tx *engine.Tx, in op.StageUpdate) (op.Stage, error) {
	return changeStage(ctx, tx, in.ID, func(stage *db.Stage) {
		op.Apply(&stage.Name, in.Name)
		op.Apply(&stage.Position, in.Position)
		op.Apply(&stage.ReentryLimit, in.ReentryLimit)
		op.Apply(&stage.AbandonedWorkDetection, in.AbandonedWorkDetection)
	})
}

// ArchiveStage handles stages_archive.
func ArchiveStage(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Stage, error) {
	return changeStage(ctx, tx, in.ID, func(stage *db.Stage) { stage.ArchivedAt = cmp.Or(stage.ArchivedAt, &tx.Now) })
}

// UnarchiveStage handles stages_unarchive.
func UnarchiveStage(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Stage, error) {
	return changeStage(ctx, tx, in.ID, func(stage *db.Stage) { stage.ArchivedAt = nil })
}

// DeleteStage handles stages_delete.
func DeleteStage(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Deleted, error) {
	stage, err := stageIn(ctx, tx, nil, "id", in.ID)
	if err != nil {
		return op.Deleted{}, err
	}
	wips, err := tx.DB.WIPConstraintsOf(ctx, stage.WorkflowID)
	if err != nil {
		return op.Deleted{}, err
	}
	for _, wip := range wips {
		if slices.Contains(wip.StageIDs, stage.ID) {
			return op.Deleted{}, op.Conflict(codeInUse, "stage %s cannot be deleted while WIP constraint %d counts it", stage.Key, wip.ID)
		}
	}
	result, err := deleted(stage.ID, "stage "+stage.Key, tx.DB.StageDelete(ctx, stage.ID))
	if err != nil {
		return result, err
	}
	remaining, err := tx.DB.StageIDsIn(ctx, tx.Space.ID, &stage.WorkflowID)
	if err != nil {
		return result, err
	}
	if err := tx.DB.StagesRenumber(ctx, remaining); err != nil {
		return result, err
	}
	return result, tx.StagesChanged(ctx)
}

func insertStage(ctx context.Context, tx *engine.Tx, workflow db.Workflow, in op.NewStage, position int32) (db.Stage, error) {
	stage, err := tx.DB.StageCreate(ctx, db.StageCreateParams{
		SpaceID: tx.Space.ID, WorkflowID: workflow.ID, Key: in.Key, Name: cmp.Or(in.Name, in.Key), Position: position,
		ReentryLimit:           cmp.Or(in.ReentryLimit, defaultReentryLimit),
		AbandonedWorkDetection: in.AbandonedWorkDetection == nil || *in.AbandonedWorkDetection,
	})
	if db.Violates(err, "stages_key_unique") {
		err = op.Conflict(codeAlreadyExists, "workflow %s already has a stage with the key %s", workflow.Key, in.Key)
	}
	return stage, err
}

func changeStage(ctx context.Context, tx *engine.Tx, ref op.Ref, edit func(*db.Stage)) (op.Stage, error) {
	before, err := stageIn(ctx, tx, nil, "id", ref)
	if err != nil {
		return op.Stage{}, err
	}
	stage := before
	edit(&stage)
	err = tx.DB.StageSave(ctx, db.StageSaveParams{
		ID: stage.ID, Name: stage.Name, ReentryLimit: stage.ReentryLimit,
		AbandonedWorkDetection: stage.AbandonedWorkDetection, ArchivedAt: stage.ArchivedAt,
	})
	if err == nil && stage.Position != before.Position {
		err = renumber(ctx, tx, &stage)
	}
	switch {
	case err != nil:
	case stage.Position != before.Position:
		// A dependency can block from one stage onwards, so the order matters to every stage.
		err = workflowChanged(ctx, tx, stage.WorkflowID)
	case stage.ArchivedAt != before.ArchivedAt:
		err = gatesChanged(ctx, tx, stage.ID)
	case stage.AbandonedWorkDetection != before.AbandonedWorkDetection:
		err = tx.StagesChanged(ctx, stage.ID)
	default:
		err = tx.StagesChanged(ctx)
	}
	return stageView(stage), err
}

// renumber puts the stage at its position, or last if that is past the end, and numbers the
// workflow's stages from one.
func renumber(ctx context.Context, tx *engine.Tx, stage *db.Stage) error {
	ids, err := tx.DB.StageIDsIn(ctx, tx.Space.ID, &stage.WorkflowID)
	if err != nil {
		return err
	}
	if len(ids) > op.MaxStages {
		return op.Invalid("workflow_id", "workflow_id names a workflow that is at the limit of %d stages", op.MaxStages)
	}
	stage.Position = min(stage.Position, int32(len(ids)))
	others := slices.DeleteFunc(ids, func(id int64) bool { return id == stage.ID })
	return tx.DB.StagesRenumber(ctx, slices.Insert(others, int(stage.Position)-1, stage.ID))
}

func stageView(s db.Stage) op.Stage {
	return op.Stage{
		ID: s.ID, WorkflowID: s.WorkflowID, Position: s.Position, Key: s.Key, Name: s.Name,
		ReentryLimit: s.ReentryLimit, AbandonedWorkDetection: s.AbandonedWorkDetection, ArchivedAt: s.ArchivedAt,
	}
}
