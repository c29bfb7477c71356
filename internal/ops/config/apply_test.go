package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/testkit"
)

func TestADryRunGivesTheDifferenceAndTheFindings(t *testing.T) {
	k := newKit(t)
	k.apply(base)
	before := k.export()
	text := edit(base, "runtime: external", "runtime: external, size: 0")
	planned := k.Admin.Do(op.SpacesApply, op.SpaceApply{YAML: text, DryRun: true})
	assert.Equal(t, []op.Change{{Action: op.ChangeUpdate, What: "pool builders", Diff: " worker: builder\n+size: 0\n runtime: external\n"}}, planned.Changes)
	assert.Equal(t, []op.FileFinding{{Line: 5, Code: "empty_pool", Message: "stage build uses pool builders, whose size is 0"}}, planned.Findings)
	assert.Equal(t, before, k.export())
	assert.Equal(t, planned.Changes, k.apply(text).Changes)
}

func TestOnlyAnInstanceAdminsApplyCreatesTheSpace(t *testing.T) {
	k := newKit(t)
	in, instance := op.SpaceApply{YAML: "space: {key: NEW}\n" + base}, k.Admin.In("")
	k.User(op.RoleAdmin).In("").Refused(op.SpacesApply, in, op.CodeForbidden)
	instance.Do(op.SpacesApply, op.SpaceApply{YAML: in.YAML, DryRun: true})
	instance.Refused(op.SpacesApply, op.SpaceApply{YAML: edit(in.YAML, "assign: builders", "assign: nobody")}, op.CodeInvalid)
	instance.Refused(op.SpacesApply, op.SpaceApply{YAML: base}, op.CodeInvalid)
	k.Admin.In("NEW").Refused(op.SpacesGet, op.InSpace{}, op.CodeNotFound)

	assert.Equal(t, "NEW", instance.Do(op.SpacesApply, in).SpaceKey)
	assert.Empty(t, instance.Do(op.SpacesApply, in).Changes)
	assert.Equal(t, "OTHER", instance.Do(op.SpacesApply, op.SpaceApply{YAML: in.YAML, NewSpaceKey: "OTHER"}).SpaceKey)
	assert.Equal(t, testkit.SpaceKey, k.User(op.RoleAdmin).Do(op.SpacesApply, in).SpaceKey)
}

func TestAChangedSkillReachesThePoolsOfItsWorkers(t *testing.T) {
	k := newKit(t)
	const text = `skills: {style: {content: Use tabs.}}
workers: {coder: {kind: Agent, llm_vendor: anthropic, model: claude-sonnet-5-5, initial_prompt: Go., skills: [style]}}
`
	k.apply(text + "pools: {coders: {worker: coder}}")
	assert.Equal(t, []string{"update pool coders: repinned to version 2 of coder", "update worker coder: version 2", "update skill style: version 2"},
		changes(k.apply(edit(text, "tabs", "spaces"))))
	version := k.Admin.Do(op.WorkerVersionsGet, op.VersionRef{ID: k.pool("coders").WorkerVersionID})
	assert.Equal(t, "Use spaces.", k.Admin.Do(op.AgentSkillVersionsGet, op.SkillVersionRef{ID: version.SkillVersionIDs[0]}).Content)
}

func TestAnImageCanChangeItsRefOrItsName(t *testing.T) {
	k := newKit(t)
	text := edit(base, "command: make", "command: make, image: tools") + "images: {tools: 'tools:1'}"
	imageAtWork := func() string {
		version := k.Admin.Do(op.WorkerVersionsGet, op.VersionRef{ID: k.pool("builders").WorkerVersionID})
		return k.Admin.Do(op.ImagesGet, op.ByID{ID: op.ID(*version.ImageID)}).Ref
	}
	k.apply(text)
	k.prune(edit(text, "tools:1", "tools:2"))
	assert.Equal(t, "tools:2", imageAtWork())
	assert.Empty(t, k.prune(edit(text, "tools:1", "tools:2")).Changes)
	k.apply(text)
	assert.Equal(t, "tools:1", imageAtWork())
	k.prune(edit(text, "image: tools", "image: kit", "{tools:", "{kit:"))
	assert.EqualValues(t, 3, k.pool("builders").VersionNumber)
}

func TestRulesKeepTheirIDs(t *testing.T) {
	k := newKit(t)
	k.apply(base)
	before := k.rules()
	const passed, failed = "          - all_passed: done\n", "          - any_failed: {hold: failed}\n"
	k.apply(edit(base, passed+failed, failed+passed, "- check: tests\n", "- check: tests\n          - unresolve: true\n"))
	assert.Subset(t, k.rules(), before)
	assert.Contains(t, k.export(), failed+passed)

	k.prune(edit(base, "assign: builders", "{assign: others, only: {label: x}}", "{hold: failed}", "done", "pools:\n", "pools:\n  others: {worker: builder}\n"))
	assert.Equal(t, before["pool builders works the task"], k.rules()["pool others works the task (only label x)"])
	assert.Equal(t, before["on any_failed, hold"], k.rules()["on any_failed, move to done"])
}

func TestATaskIsStillOwedItsWorkAfterAnApply(t *testing.T) {
	k := newKit(t)
	k.apply(base)
	blocker := k.NewTask("dev", func(in *op.TaskCreate) { in.StageID = "done" })
	task := k.NewTask("dev", func(in *op.TaskCreate) { in.DependsOn = []op.Ref{op.ID(blocker.ID)} })
	k.apply(edit(base, "hold: failed", "hold: it failed", "make", "make all"))
	require.Empty(t, k.Leases(task))
	k.Admin.Do(op.TasksResolve, op.TaskResolve{TaskRef: testkit.TaskRef(blocker), Resolution: op.ResolutionCompleted})
	assert.Len(t, k.Leases(task), 1)
}

func TestADroppedRuleNeedsPruning(t *testing.T) {
	k := newKit(t)
	k.apply(base)
	text := edit(base, "          - check: tests\n", "")
	k.refused(text, false, "f.yaml:5: workflows.dev.stages.build: the stage has a rule that the file does not (check: tests); add it, or apply with --prune")
	assert.Equal(t, []string{"update stage dev/build"}, changes(k.prune(text)))
	assert.Len(t, k.rules(), 3)
}

func TestNothingIsRemovedWithoutPruning(t *testing.T) {
	k := newKit(t)
	k.apply(k.everything())
	before := k.export()
	applied := k.apply("workflows:\n  dev: {name: Development, auto_advance_enabled: true}\ninbound: {github: {scheme: standard}}")
	assert.Empty(t, applied.Changes)
	assert.Subset(t, kept(applied), []string{"WIP limit 1 of workflow dev", "repository of workflow dev", "stage dev/old", "pool coders", "schedule nightly", "inbound rule opened"})
	assert.Equal(t, before, k.export())

	assert.Equal(t, []op.Change{{Action: op.ChangeUpdate, What: "space OPS", Diff: " key: OPS\n name: Everything\n-max_vcpus: 12.5\n" +
		" default_max_lifetime_seconds: 900\n task_budget_usd: 20\n daily_budget_usd: 100\n"}}, k.apply("space: {max_vcpus: null}").Changes)
}

func TestStagesTakeTheFilesOrder(t *testing.T) {
	k := newKit(t)
	k.apply("workflows: {w: {stages: {a: , b: , c: , d: }}}")
	k.apply("workflows: {w: {stages: {d: , new: , b: }}}")
	assert.Contains(t, k.export(), "      a: {}\n      d: {}\n      new: {}\n      b: {}\n      c: {}\n")
}

func TestPruningLosesNoWorkAndNoHistory(t *testing.T) {
	k := newKit(t)
	k.apply(base)
	k.NewTask("dev")
	worker := k.Start(k.pool("builders").ID)
	const bare = "workflows: {dev: {stages: {build: , done: }}}"
	k.refused("checks: {}", true, "workflow dev cannot be deleted while")
	k.refused(edit(bare, "build: , ", ""), true, "stage build cannot be deleted while")
	k.refused(edit(base, "  builders: {worker: builder, runtime: external}\n", ""), true, "the file uses pool builders without listing it")
	k.refused(bare, true, "pool builders cannot be pruned: pool has in-flight leases")

	worker.Succeed()
	applied := k.prune(bare)
	assert.Contains(t, changes(applied), "remove pool builders: archived, with its history")
	assert.Contains(t, applied.Kept, op.Leftover{What: "worker builder", Reason: new("worker has lease history and cannot be deleted")})
	assert.Empty(t, k.prune(bare).Changes)

	k.apply(base)
	assert.Nil(t, k.pool("builders").ArchivedAt)
}

func TestAPauseStandsUnlessTheFileSpeaksOfIt(t *testing.T) {
	k := newKit(t)
	text := base + "schedules: {patrol: {pool: builders, every_seconds: 60}}"
	k.apply(text)
	k.Admin.Do(op.PoolsUpdate, op.PoolUpdate{ID: "builders", Paused: new(true)})
	k.Admin.Do(op.ScheduledRulesUpdate, op.ScheduledRuleUpdate{ID: "patrol", Enabled: new(false)})
	k.prune(edit(text, "make", "make all"))
	assert.True(t, k.pool("builders").Paused)
	assert.Contains(t, k.export(), "enabled: false")
	k.apply(edit(text, "external", "external, paused: false"))
	assert.False(t, k.pool("builders").Paused)

	k.Admin.Do(op.SpacesStop, op.InSpace{})
	k.apply(edit(k.export(), "make", "make more"))
	k.Admin.Do(op.SpacesResume, op.InSpace{})
	assert.False(t, k.pool("builders").Paused)
}

func TestASpacesAdminCanKeepButNotSetALocalRepository(t *testing.T) {
	k := newKit(t)
	text := edit(base, "    stages:", "    repository: {url: /srv/app.git}\n    stages:")
	k.apply(text)
	k.Admin = k.User(op.RoleAdmin)
	k.apply(edit(text, "make", "make all"))
	k.refused(edit(text, "app.git", "other.git"), false, "f.yaml:4: workflows.dev.repository: only an instance admin")
	assert.Contains(t, changes(k.prune(base)), "remove repository of workflow dev")
}

func TestRefusalsGiveFileLineAndCause(t *testing.T) {
	k := newKit(t)
	text := k.everything()
	k.apply(text)
	lineOf := func(part string) string {
		before, _, _ := strings.Cut(text, part)
		return fmt.Sprintf("f.yaml:%d: ", strings.Count(before, "\n")+1)
	}
	for _, c := range []struct{ old, new, want string }{
		{"assign: coders", "assign: nobody", "workflows.dev.stages.build.rules[0].assign: pool nobody was not found"},
		{"all_passed: done", "all_passed: nowhere", "workflows.dev.stages.build.rules[5].all_passed: stage nowhere was not found"},
		{"- check: tests", "- {check: tests, assign: coders}", "workflows.dev.stages.build.rules[2]: a rule does exactly one thing"},
		{"reentry_limit: 5", "reentry_limit: 0", "workflows.dev.stages.build.reentry_limit: reentry_limit must be at least 1"},
		{"  ops:", "  2ops:", "workflows.2ops: key must be letters"},
		{"[build, old]", "[build, older]", "workflows.dev.wip_limits[0].stages[1]: stage older was not found"},
		{"[coders, testers]", "[coders, tasters]", "checks.tests.pools[1]: pool tasters was not found"},
		{"worker: coder", "worker: planned", "pools.coders.worker: there is no worker planned with anything to run"},
		{"runtime: external", "runtime: container", "pools.testers.runtime: the pool's runtime is external, and never changes"},
		{"requires_check: approval", "requires_check: nod", "pools.coders.requires_check: requires_check: check nod was not found"},
		{"kind: Classifier", "kind: Agent", "workers.sorter.kind: the worker's kind is Classifier, and never changes"},
		{"image: postgres", "image: mysql", "workers.coder.services.db.image: services[0].image_id: image mysql was not found"},
		{"size: {cpu: 2}", "size: {memory: lots}", "workers.coder.size.memory: size: memory must be"},
		{"skills: [style]", "skills: [stile]", "workers.coder.skills[0]: there is no skill stile"},
		{"model: claude-sonnet-5-5", "model: claude-sonet", "workers.coder.model: "},
		{"SECRET: {credential: key}", "SECRET: {credential: lock}", `workers.coder.env.SECRET.credential: env: SECRET needs the credential "lock"`},
		{"command: make test", "model: large", "workers.tester.model: Model is not allowed on a Runner"},
		{"cron: 30 2 * * *", "cron: 30 25 * * *", "schedules.nightly.cron: "},
		{"Nightly {{ due }}", "Nightly {{ when }}", "schedules.nightly.create_task.title: "},
		{"scheme: standard", "scheme: github", "inbound.github.scheme: a new scheme needs a new secret"},
		{"'{{ event.body }}'", "'{{ evnt.body }}'", "inbound.github.rules.remarked.comment: "},
	} {
		faulty := edit(text, c.old, c.new)
		k.refused(edit(faulty, "name: Everything", "name: Changed first"), false, lineOf(c.old)+c.want)
	}
}

func TestAppliesAtOnceTakeTurns(t *testing.T) {
	k := newKit(t)
	var applies sync.WaitGroup
	for range 4 {
		applies.Go(func() {
			_, err := k.Admin.Try(op.SpacesApply, op.SpaceApply{YAML: base})
			assert.NoError(t, err)
		})
	}
	applies.Wait()
	assert.Len(t, k.rules(), 4)
	assert.Len(t, k.Admin.Do(op.WorkerVersionsList, op.VersionFilter{}).Items, 1)
}

func TestTheShippedFilesHaveNoFindings(t *testing.T) {
	paths, err := filepath.Glob("../../../examples/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range append(paths, "../../demo/demo.yaml", "../../cli/starter.yaml") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			k := newKit(t)
			for _, name := range []string{"classifier-key", "git-token", "dispatch-url", "dispatch-secret"} {
				k.Credential(name, "a-secret-value")
			}
			k.LLMToken("a-secret-value")
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			assert.Empty(t, k.apply(string(text)).Findings)
			assert.Empty(t, k.prune(string(text)).Changes)
			assert.Empty(t, k.prune(k.export()).Changes)
		})
	}
}

func TestApplyPassesOverNoChange(t *testing.T) {
	k := newKit(t)
	const pool, worker, workflow = "runtime: external", "command: make", "auto_advance_enabled: true"
	k.apply(base)
	original := k.export()
	for after, additions := range map[string][]string{
		pool: {
			", size: 0", ", max_lifetime_seconds: 60", ", lease_scopes: [space]", ", requires_check: tests", ", lease_budget_usd: 0",
			", wait_for_llm_token: true", ", debug: true",
		},
		worker:   {", name: Bob", ", description: Builds."},
		workflow: {"\n    name: Development", "\n    wip_limits: [{stages: [build], limit: 2}]"},
		"build:": {"\n        name: Make", "\n        reentry_limit: 2"},
	} {
		for _, addition := range additions {
			assert.Len(t, k.apply(edit(base, after, after+addition)).Changes, 1, addition)
			assert.Len(t, k.prune(base).Changes, 1, addition)
			assert.Equal(t, original, k.export(), addition)
		}
	}
}
