package board

import (
	"context"
	"errors"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
)

// EnsureRule handles stage_rules_create, which gives the rule that is there if it is asked for again.
func EnsureRule(ctx context.Context, tx *engine.Tx, in op.StageRuleCreate) (op.StageRule, error) {
	rule, err := CreateRule(ctx, tx, in)
	if repeated, ok := errors.AsType[repeatedRule](err); ok {
		return GetRule(ctx, tx, op.ByID{ID: op.ID(repeated.id)})
	}
	return rule, err
}

// CreateRule adds a rule that its stage does not have yet.
func CreateRule(ctx context.Context, tx *engine.Tx, in op.StageRuleCreate) (op.StageRule, error) {
	r, err := defineRule(ctx, tx, in, db.StageRule{})
	if err != nil {
		return op.StageRule{}, err
	}
	r.ID, err = tx.DB.StageRuleCreate(ctx, db.StageRuleCreateParams{
		SpaceID: tx.Space.ID, StageID: r.StageID, Kind: r.Kind, Scope: r.Scope, Position: r.Position, PoolID: r.PoolID, Target: r.Target,
		CheckCode: r.CheckCode, Mode: r.Mode, Predicate: r.Predicate, Action: r.Action, ToStageID: r.ToStageID,
		HoldReason: r.HoldReason, Resolution: r.Resolution, CreatedAt: tx.Now,
	})
	switch {
	case err != nil:
	case r.Kind == op.RuleAssignment:
		// It starts nothing on the tasks that are already there.
		err = tx.StagesChanged(ctx)
	default:
		err = ruleChanged(ctx, tx, r)
	}
	if err != nil {
		return op.StageRule{}, err
	}
	return GetRule(ctx, tx, op.ByID{ID: op.ID(r.ID)})
}

// GetRule handles stage_rules_get.
func GetRule(ctx context.Context, tx *engine.Tx, in op.ByID) (op.StageRule, error) {
	row, err := findRule(ctx, tx, in.ID)
	if err != nil {
		return op.StageRule{}, err
	}
	return ruleView(row), nil
}

// ListRules handles stage_rules_list.
func ListRules(ctx context.Context, tx *engine.Tx, in op.StageRuleFilter) (op.List[op.StageRule], error) {
	return listInOrder(in.Page, func(skip int64, rows int32) (_ []db.StageRulesListRow, err error) {
		params := db.StageRulesListParams{SpaceID: tx.Space.ID, Kind: string(in.Kind), Skip: skip, MaxRows: rows}
		if params.WorkflowID, err = workflowFilter(ctx, tx, in.WorkflowID); err != nil {
			return nil, err
		}
		if in.StageID != "" {
			stage, err := tx.Stage(ctx, params.WorkflowID, in.StageID)
			if err != nil {
				return nil, err
			}
			params.StageID = &stage.ID
		}
		return tx.DB.StageRulesList(ctx, params)
	}, ruleView)
}

// UpdateRule handles stage_rules_update.
func UpdateRule(ctx context.Context, tx *engine.Tx, in op.StageRuleUpdate) (op.StageRule, error) {
	before, err := findRule(ctx, tx, in.ID)
	if err != nil {
		return op.StageRule{}, err
	}
	r, err := defineRule(ctx, tx, edited(before.StageRule, in), before.StageRule)
	if err != nil {
		return op.StageRule{}, err
	}
	err = tx.DB.StageRuleSave(ctx, db.StageRuleSaveParams{
		ID: r.ID, Scope: r.Scope, Position: r.Position, PoolID: r.PoolID, Target: r.Target, CheckCode: r.CheckCode, Mode: r.Mode,
		Predicate: r.Predicate, Action: r.Action, ToStageID: r.ToStageID, HoldReason: r.HoldReason, Resolution: r.Resolution,
	})
	if err != nil {
		return op.StageRule{}, err
	}
	if err := ruleChanged(ctx, tx, r); err != nil {
		return op.StageRule{}, err
	}
	return GetRule(ctx, tx, in.ByID)
}

// DeleteRule handles stage_rules_delete.
func DeleteRule(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Deleted, error) {
	row, err := findRule(ctx, tx, in.ID)
	if err != nil {
		return op.Deleted{}, err
	}
	if err := tx.DB.StageRuleDelete(ctx, row.StageRule.ID); err != nil {
		return op.Deleted{}, err
	}
	return op.Deleted{ID: row.StageRule.ID, Deleted: true}, ruleChanged(ctx, tx, row.StageRule)
}

func findRule(ctx context.Context, tx *engine.Tx, ref op.Ref) (db.StageRulesListRow, error) {
	row, err := tx.DB.StageRuleGet(ctx, tx.Space.ID, ref.ID())
	return db.StageRulesListRow(row), engine.OrNotFound(err, "stage rule", ref)
}

func ruleChanged(ctx context.Context, tx *engine.Tx, rule db.StageRule) error {
	// A check rule can gate entry, and a resolution rule can make an entry count against a WIP limit.
	if rule.Kind == op.RuleCheck || rule.Kind == op.RuleResolution {
		return gatesChanged(ctx, tx, rule.StageID)
	}
	return tx.StagesChanged(ctx, rule.StageID)
}

// edited returns the whole rule that an update asks for, so that it is checked as a new one is.
func edited(r db.StageRule, in op.StageRuleUpdate) op.StageRuleCreate {
	whole := op.StageRuleCreate{
		StageID: op.ID(r.StageID), Kind: r.Kind, Scope: r.Scope, PoolID: refTo(r.PoolID), Target: op.Value(r.Target),
		CheckCode: op.Value(r.CheckCode), Mode: op.Value(r.Mode), Predicate: op.Value(r.Predicate), Action: op.Value(r.Action),
		Position: in.Position,
	}
	// What went with the old action does not carry over to a new one.
	if in.Action == nil || *in.Action == whole.Action {
		whole.ToStageID, whole.HoldReason, whole.Resolution = refTo(r.ToStageID), op.Value(r.HoldReason), op.Value(r.Resolution)
	}
	if in.Scope.Given {
		whole.Scope = op.Value(in.Scope.Value)
	}
	op.Apply(&whole.PoolID, in.PoolID)
	op.Apply(&whole.Target, in.Target)
	op.Apply(&whole.CheckCode, in.CheckCode)
	op.Apply(&whole.Mode, in.Mode)
	op.Apply(&whole.Predicate, in.Predicate)
	op.Apply(&whole.Action, in.Action)
	op.Apply(&whole.ToStageID, in.ToStageID)
	op.Apply(&whole.HoldReason, in.HoldReason)
	op.Apply(&whole.Resolution, in.Resolution)
	return whole
}

func refTo(id *int64) op.Ref {
	if id == nil {
		return ""
	}
	return op.ID(*id)
}
