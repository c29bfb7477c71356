package board

import (
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

// CreateWorkflow handles workflows_create.
func CreateWorkflow(ctx context.Context, tx *engine.Tx, in op.WorkflowCreate) (op.Workflow, error) {
	workflow, err := tx.DB.WorkflowCreate(ctx, db.WorkflowCreateParams{
		SpaceID: tx.Space.ID, Key: in.Key, Name: in.Name, AutoAdvanceEnabled: in.AutoAdvanceEnabled, CreatedAt: tx.Now,
	})
	if db.Violates(err, "workflows_key_unique") {
		err = op.Conflict(codeAlreadyExists, "there is already a workflow with the key %s", in.Key)
	}
	if err != nil {
		return op.Workflow{}, err
	}
	var position int32
	for _, stage := range in.Stages {
		position++
		if _, err := insertStage(ctx, tx, workflow, stage, position); err != nil {
			return op.Workflow{}, err
		}
	}
	return workflowView(ctx, tx, workflow)
}

// GetWorkflow handles workflows_get.
func GetWorkflow(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Workflow, error) {
	workflow, err := tx.Workflow(ctx, in.ID)
	if err != nil {
		return op.Workflow{}, err
	}
	return workflowView(ctx, tx, workflow)
}

// ListWorkflows handles workflows_list.
func ListWorkflows(ctx context.Context, tx *engine.Tx, in op.SpacePage) (op.List[op.Workflow], error) {
	return paging.List(in.Page, func(w paging.Window) ([]op.Workflow, error) {
		workflows, err := tx.DB.WorkflowsList(ctx, db.WorkflowsListParams{SpaceID: tx.Space.ID, AfterID: w.After, MaxRows: w.Rows()})
		if err != nil {
			return nil, err
		}
		return workflowViews(ctx, tx, workflows...)
	}, func(workflow op.Workflow) (int64, op.Workflow) { return workflow.ID, workflow })
}

// UpdateWorkflow handles workflows_update.
func UpdateWorkflow(ctx context.Context, tx *engine.Tx, in op.WorkflowUpdate) (op.Workflow, error) {
	workflow, err := tx.Workflow(ctx, in.ID)
	if err != nil {
		return op.Workflow{}, err
	}
	advanced := workflow.AutoAdvanceEnabled
	op.Apply(&workflow.Name, in.Name)
	op.Apply(&workflow.AutoAdvanceEnabled, in.AutoAdvanceEnabled)
	err = tx.DB.WorkflowSave(ctx, db.WorkflowSaveParams{ID: workflow.ID, Name: workflow.Name, AutoAdvanceEnabled: workflow.AutoAdvanceEnabled})
	if err == nil && workflow.AutoAdvanceEnabled != advanced {
		err = workflowChanged(ctx, tx, workflow.ID)
	}
	if err != nil {
		return op.Workflow{}, err
	}
	return workflowView(ctx, tx, workflow)
}

// DeleteWorkflow handles workflows_delete.
func DeleteWorkflow(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Deleted, error) {
	workflow, err := tx.Workflow(ctx, in.ID)
	if err != nil {
		return op.Deleted{}, err
	}
	active, err := tx.DB.LeasesActiveAt(ctx, op.SubjectWorkflow, workflow.ID)
	if err != nil {
		return op.Deleted{}, err
	}
	if len(active) > 0 {
		return op.Deleted{}, op.Conflict(codeInUse, "workflow %s cannot be deleted while lease %d is active on it", workflow.Key, active[0].ID)
	}
	// The cascade would reach a stage before the rules of later stages that lead back to it.
	if err := tx.DB.StageRulesDeleteOfWorkflow(ctx, workflow.ID); err != nil {
		return op.Deleted{}, err
	}
	result, err := deleted(workflow.ID, "workflow "+workflow.Key, tx.DB.WorkflowDelete(ctx, workflow.ID))
	if err != nil {
		return result, err
	}
	return result, tx.StagesChanged(ctx)
}

func workflowChanged(ctx context.Context, tx *engine.Tx, workflowID int64) error {
	stageIDs, err := tx.DB.StageIDsWatched(ctx, tx.Space.ID, &workflowID)
	if err != nil {
		return err
	}
	return tx.StagesChanged(ctx, stageIDs...)
}

func workflowView(ctx context.Context, tx *engine.Tx, workflow db.Workflow) (op.Workflow, error) {
	views, err := workflowViews(ctx, tx, workflow)
	return views[0], err
}

func workflowViews(ctx context.Context, tx *engine.Tx, workflows ...db.Workflow) ([]op.Workflow, error) {
	ids := make([]int64, len(workflows))
	for i, w := range workflows {
		ids[i] = w.ID
	}
	rows, err := tx.DB.StagesOfWorkflows(ctx, ids)
	stages := map[int64][]op.Stage{}
	for _, row := range rows {
		stages[row.WorkflowID] = append(stages[row.WorkflowID], stageView(row))
	}
	views := make([]op.Workflow, len(workflows))
	for i, w := range workflows {
		views[i] = op.Workflow{ID: w.ID, Key: w.Key, Name: w.Name, AutoAdvanceEnabled: w.AutoAdvanceEnabled, Stages: stages[w.ID], CreatedAt: w.CreatedAt}
	}
	return views, err
}
