package config

import (
	"context"
	"reflect"
	"slices"

	"cadence/api/op"
	"cadence/api/op/spacefile"
	"cadence/internal/ops/board"
)

func (s *survey) readWorkflows(ctx context.Context) error {
	workflows, err := board.ListWorkflows(ctx, s.tx, everything)
	if err != nil {
		return err
	}
	for _, workflow := range workflows.Items {
		s.remember(nounWorkflow, workflow.Key, workflow.ID)
		for _, stage := range workflow.Stages {
			// Rules name a stage by its own key, and the applier finds it under its workflow's.
			s.remember(nounStage, workflow.Key+"/"+stage.Key, stage.ID)
			s.remember(nounStage, stage.Key, stage.ID)
		}
	}
	if err := s.readRules(ctx); err != nil {
		return err
	}
	wips, err := board.ListWIPs(ctx, s.tx, op.WorkflowPage{Page: everything.Page})
	for _, wip := range wips.Items {
		s.wips[wip.WorkflowID] = append(s.wips[wip.WorkflowID], wip)
	}
	for _, workflow := range workflows.Items {
		s.file.Workflows.Add(workflow.Key, s.workflow(workflow))
	}
	return err
}

func (s *survey) workflow(view op.Workflow) spacefile.Workflow {
	workflow := carried(spacefile.Workflow{}, view)
	for _, stageView := range view.Stages {
		stage := carried(spacefile.Stage{Archived: stageView.ArchivedAt != nil}, stageView)
		for _, stored := range s.rules[stageView.ID] {
			stage.Rules = append(stage.Rules, stored.rule)
		}
		workflow.Stages.Add(stageView.Key, stage)
	}
	for _, wip := range s.wips[view.ID] {
		limit := spacefile.WIPLimit{Limit: wip.Limit}
		for _, stage := range view.Stages {
			if slices.Contains(wip.StageIDs, stage.ID) {
				limit.Stages = append(limit.Stages, stage.Key)
			}
		}
		workflow.WIPLimits = append(workflow.WIPLimits, limit)
	}
	return workflow
}

func (a *applier) applyWorkflows(ctx context.Context) error {
	for _, entry := range a.file.Workflows {
		if err := a.applyWorkflow(ctx, a.top.In("workflows", entry.Key), entry.Key, entry.Value); err != nil {
			return err
		}
	}
	for _, key := range a.unlisted(a.before.file.Workflows, a.file.Workflows) {
		if err := a.removeOrRefuse(ctx, a.top.In("workflows"), board.DeleteWorkflow, nounWorkflow, key, "keep it in the file"); err != nil {
			return err
		}
	}
	return nil
}

// removeOrRefuse prunes something that would go on acting if it were left.
func (a *applier) removeOrRefuse(ctx context.Context, at *spacefile.Place, remove handler[op.ByID, op.Deleted], noun, key, advice string) error {
	obstacle, err := a.tryRemove(ctx, remove, a.before.id(noun, key))
	if obstacle != nil && err == nil {
		return at.Blame(op.Conflict(obstacle.Code, "%s; %s", obstacle.Message, advice))
	}
	return err
}

func (a *applier) applyWorkflow(ctx context.Context, at *spacefile.Place, key string, workflow spacefile.Workflow) error {
	had, exists := a.before.file.Workflows.Get(key)
	if exists && reflect.DeepEqual(had, workflow) {
		return nil
	}
	if !exists {
		if err := a.do(ctx, at, board.CreateWorkflow, op.WorkflowCreate{Key: key, Name: workflow.Name}); err != nil {
			return err
		}
	}
	view, err := a.call(ctx, at, board.UpdateWorkflow, carried(op.WorkflowUpdate{ByID: named(key)}, workflow))
	if err != nil {
		return err
	}
	ids, err := a.applyStages(ctx, at.In("stages"), view, workflow.Stages)
	if err != nil {
		return err
	}
	for _, stage := range workflow.Stages {
		if err := a.applyRules(ctx, at.In("stages", stage.Key), ids[stage.Key], stage.Value.Rules); err != nil {
			return err
		}
	}
	if err := a.applyWIPs(ctx, at, view, workflow.WIPLimits, ids); err != nil {
		return err
	}
	dropped := a.unlisted(had.Stages, workflow.Stages)
	// Their rules go first, since they may lead to each other.
	for _, stage := range dropped {
		if err := a.applyRules(ctx, at, ids[stage], nil); err != nil {
			return err
		}
	}
	for _, stage := range dropped {
		if err := a.removeOrRefuse(ctx, at.In("stages"), board.DeleteStage, nounStage, key+"/"+stage, "keep it in the file, with archived: true to close it"); err != nil {
			return err
		}
	}
	return nil
}

// applyStages returns the id of each of the workflow's stages.
func (a *applier) applyStages(ctx context.Context, all *spacefile.Place, workflow op.Workflow, stages spacefile.Map[spacefile.Stage]) (map[string]int64, error) {
	ids := map[string]int64{}
	for _, stage := range workflow.Stages {
		ids[stage.Key] = stage.ID
	}
	for i, key := range stageOrder(workflow.Stages, stages) {
		at := all.In(key)
		var view op.Stage
		var err error
		if ids[key] == 0 {
			view, err = a.call(ctx, at, board.CreateStage, op.StageCreate{WorkflowID: op.ID(workflow.ID), Key: key})
			if err != nil {
				return nil, err
			}
			ids[key] = view.ID
		}
		stage, listed := stages.Get(key)
		update := op.StageUpdate{ByID: byID(ids[key]), Position: new(int32(i + 1))}
		if listed {
			update = carried(update, stage)
		}
		// Most new stages are already as the file has them.
		if !reflect.DeepEqual(update, carried(op.StageUpdate{ByID: update.ByID}, view)) {
			view, err = a.call(ctx, at, board.UpdateStage, update)
		}
		switch archived := view.ArchivedAt != nil; {
		case err != nil, !listed, archived == stage.Archived:
		case archived:
			err = a.do(ctx, at, board.UnarchiveStage, update.ByID)
		default:
			err = a.do(ctx, at, board.ArchiveStage, update.ByID)
		}
		if err != nil {
			return nil, err
		}
	}
	return ids, nil
}

// stageOrder is the file's, with each stage that it lacks still behind the one that it followed.
func stageOrder(had []op.Stage, listed spacefile.Map[spacefile.Stage]) (order []string) {
	for _, stage := range listed {
		order = append(order, stage.Key)
	}
	previous := ""
	for _, stage := range had {
		if !listed.Has(stage.Key) {
			order = slices.Insert(order, slices.Index(order, previous)+1, stage.Key)
		}
		previous = stage.Key
	}
	return order
}

// applyWIPs knows a limit by the stages that it counts.
func (a *applier) applyWIPs(ctx context.Context, at *spacefile.Place, workflow op.Workflow, limits []spacefile.WIPLimit, stageIDs map[string]int64) (err error) {
	others := slices.Clone(a.before.wips[workflow.ID])
	for i, limit := range limits {
		var refs []op.Ref
		var ids []int64
		for _, key := range limit.Stages {
			refs, ids = append(refs, op.Ref(key)), append(ids, stageIDs[key])
		}
		slices.Sort(ids)
		ids = slices.Compact(ids)
		here := at.In("wip_limits").Item(i)
		if same := slices.IndexFunc(others, func(wip op.WIPConstraint) bool { return slices.Equal(wip.StageIDs, ids) }); same >= 0 {
			err = a.do(ctx, here, board.UpdateWIP, op.WIPConstraintUpdate{ByID: byID(others[same].ID), Limit: &limit.Limit})
			others = slices.Delete(others, same, same+1)
		} else {
			err = a.do(ctx, here, board.CreateWIP, op.WIPConstraintCreate{WorkflowID: op.ID(workflow.ID), StageIDs: refs, Limit: limit.Limit})
		}
		if err != nil {
			return err
		}
	}
	for _, wip := range others {
		if !a.prune {
			a.out.Kept = append(a.out.Kept, op.Leftover{What: "WIP limit " + string(op.ID(wip.ID)) + " of workflow " + workflow.Key})
		} else if err := a.do(ctx, at, board.DeleteWIP, byID(wip.ID)); err != nil {
			return err
		}
	}
	return nil
}
