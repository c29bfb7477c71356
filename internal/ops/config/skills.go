package config

import (
	"cmp"
	"context"
	"fmt"

	"cadence/api/op"
	"cadence/api/op/spacefile"
	"cadence/internal/ops/fleet"
)

func (s *survey) readSkills(ctx context.Context) error {
	skills, err := fleet.ListSkills(ctx, s.tx, everything)
	if err != nil {
		return err
	}
	for _, view := range skills.Items {
		newest, err := fleet.ListSkillVersions(ctx, s.tx, op.SkillVersionFilter{Limit: 1, AgentSkillID: op.ID(view.ID), State: op.VersionReady})
		if err != nil {
			return err
		}
		skill := carried(spacefile.Skill{}, view)
		for _, version := range newest.Items {
			s.skillVersions[view.Key] = version
			skill.Content, skill.Description = version.Content, cmp.Or(op.Value(version.Description), skill.Description)
		}
		s.remember(nounSkill, view.Key, view.ID)
		s.file.Skills.Add(view.Key, skill)
	}
	return nil
}

func (a *applier) applySkills(ctx context.Context) error {
	for key, version := range a.before.skillVersions {
		a.skillVersions[key] = version.ID
	}
	for _, entry := range a.file.Skills {
		if err := a.applySkill(ctx, a.top.In("skills", entry.Key), entry.Key, entry.Value); err != nil {
			return err
		}
	}
	return nil
}

func (a *applier) applySkill(ctx context.Context, at *spacefile.Place, key string, skill spacefile.Skill) error {
	if err := a.do(ctx, at, fleet.RegisterSkill, carried(op.SkillRegister{Key: key}, skill)); err != nil {
		return err
	}
	if err := a.do(ctx, at, fleet.UpdateSkill, carried(op.SkillUpdate{ByID: named(key)}, skill)); err != nil {
		return err
	}
	// An agent reads the description too, so a new one is a new version.
	if had, _ := a.before.file.Skills.Get(key); had.Content == skill.Content && (had.Description == skill.Description || skill.Content == "") {
		return nil
	}
	draft, err := a.call(ctx, at, fleet.CreateSkillVersion, carried(op.SkillVersionCreate{AgentSkillID: op.Ref(key)}, skill))
	if err != nil {
		return err
	}
	a.skillVersions[key], a.notes[partName(nounSkill, key)] = draft.ID, fmt.Sprint("version ", draft.Number)
	return a.do(ctx, at, fleet.PublishSkillVersion, op.SkillVersionRef{ID: draft.ID})
}
