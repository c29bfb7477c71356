package board_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
	"cadence/internal/engine"
	"cadence/internal/testkit"
)

func TestLintReadsTheWholeConfiguration(t *testing.T) {
	k := testkit.New(t, func(config *engine.Config) { config.MaxMillicpus = new(int64(4000)) })
	dev := k.Workflow("dev", "build", "review", "done")
	k.Workflow("docs", "draft")
	builders := k.Pool("builders")
	k.Assign("build", builders.ID)
	k.CreateCheck("build", k.Check("tests").Code)
	k.Sentinel("build", op.AllPassed, "done")
	k.Sentinel("build", op.AnyFailed, "review")
	k.RequireCheck("done", "tests")
	lint := func() []op.Finding { return k.Admin.Do(op.WorkflowsLint, named("dev")).Items }
	assert.Empty(t, lint())

	k.Admin.Do(op.PoolsUpdate, op.PoolUpdate{ByID: byID(builders.ID), Paused: new(true)})
	assert.Equal(t, []op.Finding{{
		Code: "paused_pool", Message: "stage build uses pool builders, which is paused", StageID: &dev.Stages[0].ID,
		Fix: new("cadence pools update 1 --paused=false --space OPS"),
	}}, lint())

	large := k.Agent("large", func(in *op.VersionFields) { in.Size = &op.Size{CPU: 8} })
	k.Assign("review", k.Pool("agents", testkit.Pinning(large)).ID)
	k.Admin.Do(op.SpacesUpdate, op.SpaceUpdate{MaxVCPUs: op.Set(2.0)})
	k.Admin.Do(op.ChecksUpdate, op.CheckUpdate{ByID: named("tests"), PoolIDs: &[]op.Ref{"agents"}})
	k.WIP("dev", 0, "done")
	k.Pool("nightly")
	for _, s := range []op.ScheduledRuleSettings{{SubjectID: "dev"}, {SubjectID: "docs"}, {SubjectID: "dev", Enabled: new(false)}} {
		s.PoolID, s.SubjectKind, s.Cron = "nightly", op.SubjectWorkflow, "0 2 * * *"
		k.Admin.Do(op.ScheduledRulesCreate, op.ScheduledRuleCreate{ScheduledRuleSettings: s})
	}
	var codes []string
	for _, finding := range lint() {
		codes = append(codes, finding.Code)
	}
	assert.Equal(t, []string{
		"wip_limit_zero", "scopes_reach_nothing", "paused_pool", "check_not_settable", "lease_exceeds_ceiling", "lease_exceeds_ceiling", "no_llm_token",
	}, codes)
}
