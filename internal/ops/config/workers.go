package config

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"cadence/api/op"
	"cadence/api/op/spacefile"
	"cadence/internal/engine"
	"cadence/internal/ops/fleet"
)

func (s *survey) readWorkers(ctx context.Context) error {
	workers, err := fleet.ListWorkers(ctx, s.tx, everything)
	if err != nil {
		return err
	}
	newest, err := fleet.NewestVersions(ctx, s.tx)
	if err != nil {
		return err
	}
	for _, view := range workers.Items {
		worker := carried(spacefile.Default[spacefile.Worker](view.Key), view)
		versions, err := s.versionsOf(ctx, view, newest[view.ID])
		if err == nil && len(versions) > 0 {
			worker.Version, err = s.version(ctx, versions[0])
		}
		if err != nil {
			return err
		}
		s.workerVersions[view.Key] = versions
		s.remember(nounWorker, view.Key, view.ID)
		s.file.Workers.Add(view.Key, worker)
	}
	return nil
}

// versionsOf gives first the newest version that a pool runs, so that a file shows what is at
// work even after someone has gone back a version, and then the newest that is ready.
func (s *survey) versionsOf(ctx context.Context, worker op.Worker, newest op.WorkerVersion) ([]op.WorkerVersion, error) {
	if newest.ID == 0 {
		return nil, nil
	}
	var pinned int64
	for _, pool := range s.pools {
		if pool.Worker.ID == worker.ID && pool.ArchivedAt == nil {
			pinned = max(pinned, pool.WorkerVersionID)
		}
	}
	if pinned == 0 || pinned == newest.ID {
		return []op.WorkerVersion{newest}, nil
	}
	current, err := fleet.GetVersion(ctx, s.tx, op.VersionRef{ID: pinned})
	return []op.WorkerVersion{current, newest}, err
}

func (s *survey) version(ctx context.Context, view op.WorkerVersion) (spacefile.Version, error) {
	version := carried(spacefile.Version{Image: string(s.ref(nounImage, view.ImageID)), Env: variables(view.Env)}, view.VersionSpec)
	for _, service := range view.Services {
		image := string(s.ref(nounImage, new(service.ImageID.ID())))
		version.Services.Add(service.Name, carried(spacefile.Service{Image: image, Env: variables(service.Env)}, service))
	}
	for _, id := range view.SkillVersionIDs {
		skill, err := fleet.GetSkillVersion(ctx, s.tx, op.SkillVersionRef{ID: id})
		if err != nil {
			return version, err
		}
		version.Skills = append(version.Skills, skill.AgentSkillKey)
		if newest := s.skillVersions[skill.AgentSkillKey]; newest.ID != id {
			s.caveats = append(s.caveats, fmt.Sprintf("Worker %s carries version %d of skill %s. Applying this file gives it version %d.",
				view.WorkerKey, skill.Number, skill.AgentSkillKey, newest.Number))
		}
	}
	return version, nil
}

func variables(env []op.EnvVar) (variables spacefile.Map[spacefile.Variable]) {
	for _, variable := range env {
		variables.Add(variable.Name, carried(spacefile.Variable{}, variable))
	}
	return variables
}

func environment(variables spacefile.Map[spacefile.Variable]) (env []op.EnvVar) {
	for _, entry := range variables {
		variable := carried(op.EnvVar{Name: entry.Key, Source: op.EnvLiteral}, entry.Value)
		if variable.Credential != "" {
			variable.Source = op.EnvCredential
		}
		env = append(env, variable)
	}
	return env
}

func (a *applier) applyWorkers(ctx context.Context) error {
	for key, versions := range a.before.workerVersions {
		if len(versions) > 0 {
			a.workerVersions[key] = versions[0].ID
		}
	}
	for _, entry := range a.file.Workers {
		if err := a.applyWorker(ctx, a.top.In("workers", entry.Key), entry.Key, entry.Value); err != nil {
			return err
		}
	}
	return nil
}

func (a *applier) applyWorker(ctx context.Context, at *spacefile.Place, key string, worker spacefile.Worker) error {
	view, err := a.call(ctx, at, fleet.RegisterWorker, carried(op.WorkerRegister{Key: key}, worker))
	if err != nil {
		return err
	}
	if view.Kind != worker.Kind {
		return at.In("kind").Errorf("the worker's kind is %s, and never changes; give a new worker another key", view.Kind)
	}
	if !reflect.DeepEqual(carried(op.Relabel{}, worker), carried(op.Relabel{}, view)) {
		if err := a.do(ctx, at, fleet.UpdateWorker, carried(op.WorkerUpdate{ByID: named(key)}, worker)); err != nil {
			return err
		}
	}
	versions := a.before.workerVersions[key]
	if len(versions) == 0 && worker.Kind != op.Classifier && reflect.DeepEqual(worker.Version, spacefile.Default[spacefile.Worker](key).Version) {
		return nil // It is only registered, and has nothing to publish.
	}
	fields, err := a.versionFields(at, worker.Version)
	if err != nil {
		return err
	}
	for _, version := range versions {
		unchanged, err := a.call(ctx, at, describes(version), fields)
		if err != nil || unchanged {
			a.workerVersions[key] = version.ID
			return err
		}
	}
	var draft op.WorkerVersion
	if fields.ForeignUnpermitted = true; len(versions) == 0 {
		draft, err = a.call(ctx, at, fleet.CreateVersion, op.VersionCreate{WorkerID: op.Ref(key), VersionFields: fields})
	} else {
		draft, err = a.call(ctx, at, fleet.ForkVersion, op.VersionEdit{ID: versions[0].ID, VersionFields: fields})
	}
	if err != nil {
		return err
	}
	a.workerVersions[key], a.notes[partName(nounWorker, key)] = draft.ID, fmt.Sprint("version ", draft.Number)
	return a.do(ctx, at, fleet.PublishVersion, op.VersionRef{ID: draft.ID})
}

func (a *applier) versionFields(at *spacefile.Place, version spacefile.Version) (op.VersionFields, error) {
	fields := carried(op.VersionFields{
		ImageID: op.Nullable[op.Ref]{Given: true, Value: op.Optional(a.image(version.Image))},
		Env:     new(environment(version.Env)), Services: new([]op.Service{}), SkillVersionIDs: new([]int64{}),
	}, version)
	for _, entry := range version.Services {
		service := op.Service{Name: entry.Key, ImageID: a.image(entry.Value.Image), Env: environment(entry.Value.Env)}
		*fields.Services = append(*fields.Services, carried(service, entry.Value))
	}
	for i, key := range version.Skills {
		if a.skillVersions[key] == 0 {
			return fields, at.In("skills").Item(i).Errorf("there is no skill %s with any content", key)
		}
		*fields.SkillVersionIDs = append(*fields.SkillVersionIDs, a.skillVersions[key])
	}
	return fields, nil
}

// describes returns a handler that says whether fields would leave a version as it is. It compares
// their JSON, because Postgres respells a classifier's questions.
func describes(version op.WorkerVersion) handler[op.VersionFields, bool] {
	return func(ctx context.Context, tx *engine.Tx, fields op.VersionFields) (bool, error) {
		spec, err := fleet.DraftSpec(ctx, tx, version.Kind, &version.VersionSpec, fields)
		var documents [2]any
		for i, spec := range []op.VersionSpec{spec, version.VersionSpec} {
			text, unwritten := op.Marshal(spec)
			err = errors.Join(err, unwritten, json.Unmarshal(text, &documents[i]))
		}
		return reflect.DeepEqual(documents[0], documents[1]), err
	}
}
