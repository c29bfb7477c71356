package config_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
	"cadence/api/op/spacefile"
	"cadence/internal/testkit"
)

func TestAnExportIsTheFileThatWasApplied(t *testing.T) {
	k := newKit(t)
	text := k.everything()
	applied := k.Admin.In("").Do(op.SpacesApply, op.SpaceApply{YAML: text})
	assert.Equal(t, "create space ALL", changes(applied)[0])
	k.Admin = k.Admin.In("ALL")
	assert.Equal(t, text, k.export())

	written := func() string {
		return k.Scalar[string](`SELECT concat((SELECT count(*) FROM outbox), (SELECT string_agg(xmin::text, ' ' ORDER BY id) FROM pools))`)
	}
	before := written()
	for _, again := range []op.Applied{k.apply(text), k.prune(text)} {
		assert.Empty(t, again.Changes)
		assert.Empty(t, again.Kept)
	}
	assert.Equal(t, before, written())
}

func TestPruningEverythingLeavesAnEmptySpace(t *testing.T) {
	k := newKit(t)
	empty := k.export()
	k.apply(k.everything())
	assert.Empty(t, k.prune(empty).Kept)
	assert.Equal(t, empty, k.export())
}

func TestASpaceBuiltByHandSurvivesTheTrip(t *testing.T) {
	k := newKit(t)
	k.Workflow("dev", "work", "done")
	k.Assign("work", k.AgentPool("coders").ID)
	k.ClassifierPool("sorters")
	k.Draft(op.Runner, "unfinished")
	k.WIP("dev", 2, "work")
	for _, ref := range []string{"tools:1", "tools:2"} {
		k.Admin.Do(op.ImagesRegister, op.ImageRegister{Ref: ref, Name: "tools"})
	}
	k.Admin.Do(op.ScheduledRulesCreate, op.ScheduledRuleCreate{
		PoolID: "sorters", SubjectKind: op.SubjectSpace, Cron: "0 0 * * *"})
	k.Admin.Do(op.InboundSourcesCreate, op.InboundSourceCreate{Key: "hooks", Scheme: op.SchemeToken, Secret: "a-secret-value"})
	text := k.export()
	assert.NotContains(t, text, "a-secret-value")
	assert.Empty(t, k.prune(text).Changes)

	elsewhere := kit{testkit.New(t)}
	elsewhere.apply(text)
	assert.Equal(t, text, elsewhere.export())
}

func TestAnExportShowsTheVersionAtWork(t *testing.T) {
	k := newKit(t)
	two := edit(base, "pools:\n", "pools:\n  canaries: {worker: builder}\n")
	k.apply(two)
	first := k.pool("builders").WorkerVersionID
	k.apply(edit(two, "make", "make all"))
	repin := func(pool op.Ref) {
		k.Admin.Do(op.PoolsRepin, op.PoolRepin{ID: pool, WorkerVersionID: first})
	}

	repin("builders")
	assert.Contains(t, k.export(), "# Pool \"builders\" runs version 1 of builder. Applying this file repins it to version 2.\n")
	repin("canaries")
	assert.Contains(t, k.export(), "command: make\n")
	assert.Empty(t, k.apply(k.export()).Changes)

	k.apply(edit(two, "make", "make all"))
	assert.EqualValues(t, 2, k.pool("builders").VersionNumber, "the version that says this is used again")
}

// A setting that a file cannot give would be missing from every export.
func TestTheFileHasEverySettingOfTheOperations(t *testing.T) {
	// These are a thing's key, its place in the file, or spelled otherwise there.
	elsewhere := []string{
		"space_key", "id", "key", "name", "position", "pool_id", "pool_ids", "worker_version_id", "image_id", "skill_version_ids",
		"subject_kind", "subject_id", "template", "workflow_id", "stage_id", "stage_ids", "body", "rotate_secret",
	}
	for in, part := range map[reflect.Type]any{
		reflect.TypeFor[op.SpaceUpdate](): spacefile.Space{}, reflect.TypeFor[op.WorkflowUpdate](): spacefile.Workflow{},
		reflect.TypeFor[op.StageUpdate](): spacefile.Stage{}, reflect.TypeFor[op.CheckUpdate](): spacefile.Check{},
		reflect.TypeFor[op.PoolUpdate](): spacefile.Pool{}, reflect.TypeFor[op.WorkerUpdate](): spacefile.Worker{},
		reflect.TypeFor[op.VersionFields](): spacefile.Version{}, reflect.TypeFor[op.Service](): spacefile.Service{},
		reflect.TypeFor[op.SkillUpdate](): spacefile.Skill{}, reflect.TypeFor[op.SkillVersionFields](): spacefile.Skill{},
		reflect.TypeFor[op.ImageUpdate](): spacefile.Image{}, reflect.TypeFor[op.ScheduledRuleUpdate](): spacefile.Schedule{},
		reflect.TypeFor[op.RepositorySet](): spacefile.Repository{}, reflect.TypeFor[op.WebhookUpdate](): spacefile.Webhook{},
		reflect.TypeFor[op.InboundRuleUpdate](): spacefile.InboundRule{}, reflect.TypeFor[op.TaskTemplate](): spacefile.Template{},
	} {
		for _, field := range op.ShapeOf(in).Fields() {
			if !slices.Contains(elsewhere, field.Name) && !field.Rules.Secret {
				assert.NotNil(t, op.ShapeOf(reflect.TypeOf(part)).Field(field.Name), "add %s to %T and to testdata/everything.yaml", field.Name, part)
			}
		}
	}
}
