package fleet

import (
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

var skillVersions = lifecycle[op.SkillVersionRef, op.SkillVersionFields, op.AgentSkillVersion]{find: findSkillVersion}

// CreateSkillVersion handles agent_skill_versions_create_draft.
func CreateSkillVersion(ctx context.Context, tx *engine.Tx, in op.SkillVersionCreate) (op.AgentSkillVersion, error) {
	skill, err := findSkill(ctx, tx, in.AgentSkillID)
	if err != nil {
		return op.AgentSkillVersion{}, err
	}
	v := &skillVersion{skill: skill}
	err = startDraft(ctx, tx, v, in.SkillVersionFields, nil)
	return v.view(), err
}

// UpdateSkillVersion handles agent_skill_versions_update_draft.
func UpdateSkillVersion(ctx context.Context, tx *engine.Tx, in op.SkillVersionEdit) (op.AgentSkillVersion, error) {
	return skillVersions.edit(ctx, tx, in.SkillVersionRef, in.SkillVersionFields)
}

// ForkSkillVersion handles agent_skill_versions_fork.
func ForkSkillVersion(ctx context.Context, tx *engine.Tx, in op.SkillVersionEdit) (op.AgentSkillVersion, error) {
	return skillVersions.fork(ctx, tx, in.SkillVersionRef, in.SkillVersionFields)
}

// PublishSkillVersion handles agent_skill_versions_publish.
func PublishSkillVersion(ctx context.Context, tx *engine.Tx, in op.SkillVersionRef) (op.AgentSkillVersion, error) {
	return skillVersions.publish(ctx, tx, in)
}

// ArchiveSkillVersion handles agent_skill_versions_archive.
func ArchiveSkillVersion(ctx context.Context, tx *engine.Tx, in op.SkillVersionRef) (op.AgentSkillVersion, error) {
	return skillVersions.archive(ctx, tx, in)
}

// DiscardSkillVersion handles agent_skill_versions_discard.
func DiscardSkillVersion(ctx context.Context, tx *engine.Tx, in op.SkillVersionRef) (op.Deleted, error) {
	return skillVersions.discard(ctx, tx, in)
}

// GetSkillVersion handles agent_skill_versions_get.
func GetSkillVersion(ctx context.Context, tx *engine.Tx, in op.SkillVersionRef) (op.AgentSkillVersion, error) {
	return skillVersions.get(ctx, tx, in)
}

// ListSkillVersions handles agent_skill_versions_list.
func ListSkillVersions(ctx context.Context, tx *engine.Tx, in op.SkillVersionFilter) (op.List[op.AgentSkillVersion], error) {
	return paging.Heavy(in.Page, func(w paging.Window) (_ []db.AgentSkillVersionSizesRow, err error) {
		var skill db.AgentSkill
		if in.AgentSkillID != "" {
			if skill, err = findSkill(ctx, tx, in.AgentSkillID); err != nil {
				return nil, err
			}
		}
		return tx.DB.Replanned().AgentSkillVersionSizes(ctx, db.AgentSkillVersionSizesParams{
			SpaceID: tx.Space.ID, AgentSkillID: skill.ID, State: string(in.State), BeforeID: w.Before(), MaxRows: w.Rows(),
		})
	}, func(ids []int64) ([]db.AgentSkillVersionsGetRow, error) {
		return tx.DB.AgentSkillVersionsGet(ctx, ids)
	}, func(r db.AgentSkillVersionsGetRow) op.AgentSkillVersion {
		return (&skillVersion{row: r.AgentSkillVersion, skill: r.AgentSkill}).view()
	})
}

// skillVersion is a skill's version. Its row has no id until it is inserted.
type skillVersion struct {
	row   db.AgentSkillVersion
	skill db.AgentSkill
}

func findSkillVersion(ctx context.Context, tx *engine.Tx, ref op.SkillVersionRef) (version[op.SkillVersionFields, op.AgentSkillVersion], error) {
	row, err := tx.DB.AgentSkillVersionGet(ctx, tx.Space.ID, ref.ID)
	if err != nil {
		return nil, engine.OrNotFound(err, string(op.NounSkillVersion), ref.ID)
	}
	skill, err := findSkill(ctx, tx, op.ID(row.AgentSkillID))
	if err == nil && !allows(ref.AgentSkillID, skill.ID, skill.Key) {
		err = op.NotFound(string(op.NounSkillVersion), ref.ID)
	}
	return &skillVersion{row: row, skill: skill}, err
}

func (v *skillVersion) String() string { return versionName(v.skill.Key, v.row.Number) }

func (v *skillVersion) identity() (int64, op.VersionState) { return v.row.ID, v.row.State }

func (v *skillVersion) view() op.AgentSkillVersion {
	return op.AgentSkillVersion{
		ID: v.row.ID, AgentSkillID: v.skill.ID, AgentSkillKey: v.skill.Key, Description: v.row.Description, Content: v.row.Content,
		Number: v.row.Number, State: v.row.State, ForkedFromID: v.row.ForkedFromID, CreatedAt: v.row.CreatedAt, PublishedAt: v.row.PublishedAt,
	}
}

func (v *skillVersion) apply(_ context.Context, _ *engine.Tx, fields op.SkillVersionFields) error {
	op.Apply(&v.row.Content, fields.Content)
	applyText(&v.row.Description, fields.Description)
	return nil
}

func (v *skillVersion) checkPublishable(context.Context, *engine.Tx) error {
	if unlessBlank(v.row.Content) == nil {
		return op.Invalid("content", "content is required to publish a skill version")
	}
	return nil
}

// checkUnused need not look for leases: a worker version stays ready while a lease runs it.
func (v *skillVersion) checkUnused(ctx context.Context, tx *engine.Tx) error {
	carrier, err := tx.DB.WorkerVersionCarryingSkills(ctx, []int64{v.row.ID}, string(op.VersionReady))
	return refuseIfFound(err, op.Conflict(codePinned, "%s is pinned by %s; archive that worker version first", v, versionName(carrier.Key, carrier.Number)))
}

func (v *skillVersion) insert(ctx context.Context, tx *engine.Tx, forkedFromID *int64) (err error) {
	v.row, err = tx.DB.AgentSkillVersionCreate(ctx, db.AgentSkillVersionCreateParams{
		SpaceID: tx.Space.ID, AgentSkillID: v.skill.ID, ForkedFromID: forkedFromID, CreatedAt: tx.Now,
		Content: v.row.Content, Description: v.row.Description,
	})
	return err
}

func (v *skillVersion) update(ctx context.Context, tx *engine.Tx) (err error) {
	v.row, err = tx.DB.AgentSkillVersionEdit(ctx, db.AgentSkillVersionEditParams{ID: v.row.ID, Content: v.row.Content, Description: v.row.Description})
	return err
}

func (v *skillVersion) advance(ctx context.Context, tx *engine.Tx, to op.VersionState) (err error) {
	v.row, err = tx.DB.AgentSkillVersionAdvance(ctx, db.AgentSkillVersionAdvanceParams{ID: v.row.ID, State: to, Now: tx.Now})
	return err
}

func (v *skillVersion) remove(ctx context.Context, tx *engine.Tx) error {
	return tx.DB.AgentSkillVersionDelete(ctx, v.row.ID)
}
