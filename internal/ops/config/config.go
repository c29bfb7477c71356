// Package config handles the operations that apply and export a whole space as a file.
//
// It has no rules of its own about what a space may hold: it calls the other operations' handlers,
// in one transaction. What an apply changed is the difference between two exports, so the report
// cannot disagree with what happened, and an apply that changed nothing is rolled back.
package config

import (
	"cmp"
	"context"
	"errors"

	"cadence/api/op"
	"cadence/api/op/spacefile"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/accounts"
	"cadence/internal/ops/board"
)

// A new section of the file needs a line in each of these, and in partsOf. Each step comes after
// those whose things it names.
var (
	surveySteps = []func(*survey, context.Context) error{
		(*survey).readSpace, (*survey).readImages, (*survey).readSkills, (*survey).readWorkers, (*survey).readChecks,
		(*survey).readWorkflows, (*survey).readRepositories, (*survey).readGitHub, (*survey).readSchedules, (*survey).readInbound, (*survey).readPools,
		(*survey).readWebhooks,
	}
	applySteps = []func(*applier, context.Context) error{
		(*applier).applySpace, (*applier).defineChecks, (*applier).applyImages, (*applier).applySkills, (*applier).applyWorkers,
		(*applier).applyPools, (*applier).applyChecks, (*applier).applyWorkflows, (*applier).applyRepositories, (*applier).applyGitHub,
		(*applier).applySchedules, (*applier).applyInbound, (*applier).applyWebhooks, (*applier).retirePools, (*applier).pruneUnused,
	}
)

// Export handles spaces_export.
func Export(ctx context.Context, tx *engine.Tx, _ op.InSpace) (out op.Exported, _ error) {
	s, err := takeSurvey(ctx, tx)
	if err != nil {
		return out, err
	}
	for _, caveat := range s.caveats {
		out.YAML += "# " + caveat + "\n"
	}
	out.YAML += spacefile.Write("", s.file)
	return out, nil
}

var errRollBack = errors.New("nothing is to be kept")

// Apply handles spaces_apply.
func Apply(ctx context.Context, tx *engine.Tx, in op.SpaceApply) (op.Applied, error) {
	file, top, err := spacefile.Read(cmp.Or(in.FileName, "yaml"), in.YAML)
	if err != nil {
		return op.Applied{}, err
	}
	if in.SpaceKey != "" && in.NewSpaceKey != "" {
		return op.Applied{}, op.Invalid("new_space_key", "give space_key or new_space_key, not both")
	}
	call, key := tx.Call, cmp.Or(tx.Space.Key, in.NewSpaceKey, file.Space.Key)
	if key == "" {
		return op.Applied{}, top.In("space").Errorf("the file gives no space.key, and the call names no space")
	}
	if call.Space, err = tx.DB.SpaceGetByKey(ctx, key); db.IsNoRows(err) {
		call.Space = db.Space{}
	} else if err != nil {
		return op.Applied{}, err
	}

	a := newApplier(file, top, in.Prune)
	err = tx.Engine.Write(ctx, call, func(tx *engine.Tx) error {
		a.tx = tx
		if err := a.run(ctx, key); err != nil {
			return err
		}
		if in.DryRun || len(a.out.Changes) == 0 {
			return errRollBack
		}
		return nil
	})
	if errors.Is(err, errRollBack) {
		err = nil
	}
	a.out.DryRun = in.DryRun
	return a.out, err
}

// applier brings a space into line with a file.
type applier struct {
	tx    *engine.Tx
	file  spacefile.File
	top   *spacefile.Place
	prune bool
	// before is the space as the apply found it.
	before *survey

	// These say what the file's names have come to mean.
	imageRefs                     map[string]string
	skillVersions, workerVersions map[string]int64

	// notes and unremovable are by the name of the part that they are about.
	notes, unremovable map[string]string
	out                op.Applied
}

func newApplier(file spacefile.File, top *spacefile.Place, prune bool) *applier {
	return &applier{
		file: file, top: top, prune: prune, imageRefs: map[string]string{}, skillVersions: map[string]int64{},
		workerVersions: map[string]int64{}, notes: map[string]string{}, unremovable: map[string]string{},
	}
}

func (a *applier) run(ctx context.Context, key string) (err error) {
	isNew := a.tx.Space.ID == 0
	if isNew {
		if err := a.createSpace(ctx, key); err != nil {
			return err
		}
	}
	a.out.SpaceKey = a.tx.Space.Key
	if a.before, err = takeSurvey(ctx, a.tx); err != nil {
		return err
	}
	for _, step := range applySteps {
		if err := step(a, ctx); err != nil {
			return err
		}
	}
	after, err := takeSurvey(ctx, a.tx)
	if err != nil {
		return err
	}
	was := partsOf(a.before.file)
	if isNew {
		was = nil
	}
	a.report(was, partsOf(after.file))
	return a.lint(ctx)
}

func (a *applier) createSpace(ctx context.Context, key string) error {
	space, err := a.call(ctx, a.top.In("space"), accounts.CreateSpace, op.SpaceCreate{Key: key, Name: key})
	if err == nil {
		a.tx.Space, err = a.tx.DB.SpaceLock(ctx, space.ID)
	}
	return err
}

func (s *survey) readSpace(ctx context.Context) error {
	space, err := accounts.GetSpace(ctx, s.tx, op.InSpace{})
	s.file.Space = carried(spacefile.Space{}, space)
	return err
}

// applySpace keeps the settings that the file leaves out, since to drop a ceiling is to remove it.
func (a *applier) applySpace(ctx context.Context) error {
	at, space := a.top.In("space"), a.file.Space
	if !a.prune {
		space = overlaid(a.before.file.Space, space, func(field string) bool { return a.top.Has("space") && at.Has(field) })
	}
	space.Name = cmp.Or(space.Name, a.before.file.Space.Name)
	return a.do(ctx, at, accounts.UpdateSpace, carried(op.SpaceUpdate{}, space))
}

func (a *applier) lint(ctx context.Context) error {
	for _, workflow := range a.file.Workflows {
		findings, err := board.Lint(ctx, a.tx, named(workflow.Key))
		if err != nil {
			return err
		}
		for _, finding := range findings.Items {
			at := a.top.In("workflows", workflow.Key)
			if finding.StageID != nil {
				stage, err := a.tx.Stage(ctx, nil, op.ID(*finding.StageID))
				if err != nil {
					return err
				}
				at = at.In("stages", stage.Key)
			}
			a.out.Findings = append(a.out.Findings, op.FileFinding{Line: at.Line, Code: finding.Code, Message: finding.Message})
		}
	}
	return nil
}
