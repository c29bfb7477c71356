package fleet

import (
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

func findSkill(ctx context.Context, tx *engine.Tx, ref op.Ref) (db.AgentSkill, error) {
	skill, err := tx.DB.AgentSkillFind(ctx, db.AgentSkillFindParams{SpaceID: tx.Space.ID, ID: ref.ID(), Key: string(ref)})
	return skill, engine.OrNotFound(err, "agent skill", ref)
}

func skillView(s db.AgentSkill) op.AgentSkill {
	return op.AgentSkill{ID: s.ID, Key: s.Key, Name: s.Name, Description: s.Description, Deprecated: s.Deprecated, CreatedAt: s.CreatedAt}
}

// RegisterSkill handles agent_skills_register.
func RegisterSkill(ctx context.Context, tx *engine.Tx, in op.SkillRegister) (op.AgentSkill, error) {
	skill, err := tx.DB.AgentSkillRegister(ctx, db.AgentSkillRegisterParams{
		SpaceID: tx.Space.ID, Key: in.Key, Name: in.Name, Description: unlessBlank(in.Description), Deprecated: in.Deprecated, CreatedAt: tx.Now,
	})
	return skillView(skill), err
}

// GetSkill handles agent_skills_get.
func GetSkill(ctx context.Context, tx *engine.Tx, in op.ByID) (op.AgentSkill, error) {
	skill, err := findSkill(ctx, tx, in.ID)
	return skillView(skill), err
}

// ListSkills handles agent_skills_list.
func ListSkills(ctx context.Context, tx *engine.Tx, in op.SpacePage) (op.List[op.AgentSkill], error) {
	return paging.List(in.Page, func(w paging.Window) ([]db.AgentSkill, error) {
		return tx.DB.AgentSkillsList(ctx, db.AgentSkillsListParams{SpaceID: tx.Space.ID, AfterID: w.After, MaxRows: w.Rows()})
	}, func(s db.AgentSkill) (int64, op.AgentSkill) { return s.ID, skillView(s) })
}

// UpdateSkill handles agent_skills_update.
func UpdateSkill(ctx context.Context, tx *engine.Tx, in op.SkillUpdate) (op.AgentSkill, error) {
	skill, err := findSkill(ctx, tx, in.ID)
	if err != nil {
		return op.AgentSkill{}, err
	}
	relabel(&skill.Name, &skill.Description, in.Relabel)
	op.Apply(&skill.Key, in.Key)
	op.Apply(&skill.Deprecated, in.Deprecated)
	err = tx.DB.AgentSkillSave(ctx, db.AgentSkillSaveParams{
		ID: skill.ID, Key: skill.Key, Name: skill.Name, Description: skill.Description, Deprecated: skill.Deprecated,
	})
	if db.Violates(err, "agent_skills_key_unique") {
		err = op.Conflict(codeTaken, "another skill has the key %s", skill.Key)
	}
	return skillView(skill), err
}

// DeleteSkill handles agent_skills_delete.
func DeleteSkill(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Deleted, error) {
	skill, err := findSkill(ctx, tx, in.ID)
	if err != nil {
		return op.Deleted{}, err
	}
	versionIDs, err := tx.DB.AgentSkillVersionIDs(ctx, skill.ID)
	if err != nil {
		return op.Deleted{}, err
	}
	carrier, err := tx.DB.WorkerVersionCarryingSkills(ctx, versionIDs, "")
	inUse := op.Conflict(codeInUse, "skill is carried by %s and cannot be deleted; deprecate it instead", versionName(carrier.Key, carrier.Number))
	if err := refuseIfFound(err, inUse); err != nil {
		return op.Deleted{}, err
	}
	return deleted(skill.ID), tx.DB.AgentSkillDelete(ctx, skill.ID)
}
