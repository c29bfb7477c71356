package overview_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/engine"
	"cadence/internal/rules"
	"cadence/internal/testkit"
)

// leeway covers the real time that passes beside the hours that a test skips.
const leeway = 120

func TestFiguresOfThreeDays(t *testing.T) {
	k := testkit.New(t, func(config *engine.Config) { config.MaxMillicpus = new(int64(8000)) })
	k.Advance(rules.Day(k.Engine.Now()).Add(25 * time.Hour).Sub(k.Engine.Now()))
	workflow := k.Workflow("dev", "build", "done")
	pool := k.Pool("builders", testkit.Sized(3))
	k.Assign("build", pool.ID)
	k.Admin.Do(op.SpacesUpdate, op.SpaceUpdate{MaxVCPUs: op.Set(6.0), DefaultMaxLifetimeSeconds: op.Set(int32(1_000_000))})

	first := k.NewTask("dev")
	k.NewTask("dev")
	k.NewTask("dev")
	k.Advance(time.Hour)
	succeeds, fails := k.Start(pool.ID), k.Start(pool.ID)
	k.Advance(time.Hour)
	succeeds.Succeed()
	fails.Fail("no disk")
	k.Advance(time.Hour)
	k.Start(pool.ID) // It works on through both nights.
	k.Advance(48 * time.Hour)
	k.Admin.Do(op.TasksTransition, op.TaskTransition{TaskRef: testkit.TaskRef(first), ToStageID: "done"})
	k.Admin.Do(op.TasksResolve, op.TaskResolve{TaskRef: testkit.TaskRef(first), Resolution: op.ResolutionCompleted})

	got := k.User(op.RoleRead).Do(op.SpacesOverview, op.OverviewQuery{Days: 4})
	require.Len(t, got.Days, 4)
	wait := got.Total.QueueWait
	assert.EqualValues(t, 3, wait.Count)
	assert.InDelta(t, 3600, wait.MedianSeconds, leeway)
	assert.InDelta(t, 3*3600, wait.P90Seconds, leeway)
	assert.Equal(t, op.Figures{Created: 3, Completed: 1, Succeeded: 1, Failed: 1, QueueWait: wait, PeakVCPUs: 2}, got.Total)
	assert.Zero(t, got.Days[0].Figures)
	assert.Equal(t, op.Figures{Created: 3, Succeeded: 1, Failed: 1, QueueWait: wait, PeakVCPUs: 2}, got.Days[1].Figures)
	assert.Equal(t, op.Figures{PeakVCPUs: 1}, got.Days[2].Figures)
	assert.Equal(t, op.DayFigures{Day: k.Engine.Now().UTC().Format(time.DateOnly), Completed: 1, PeakVCPUs: 1}, got.Days[3])
	assert.Equal(t, []op.PoolOutcomes{{PoolID: pool.ID, Succeeded: 1, Failed: 1}}, got.Pools)
	require.Len(t, got.Stages, 1)
	assert.Equal(t, workflow.Stages[0].ID, got.Stages[0].StageID)
	assert.InDelta(t, 51*3600, got.Stages[0].MedianSeconds, leeway)
	assert.Equal(t, new(6.0), got.MaxVCPUs)
	assert.InDelta(t, 1, got.VCPUsInUse, 0)

	today := k.Admin.Do(op.SpacesOverview, op.OverviewQuery{Days: 1})
	assert.Equal(t, op.Figures{Completed: 1, PeakVCPUs: 1}, today.Total, "only what reaches into the window counts")
	assert.Equal(t, got.Stages, today.Stages, "a stay that began before the window counts whole")

	elsewhere := k.NewSpace("LAB").Do(op.SpacesOverview, op.OverviewQuery{})
	assert.Zero(t, elsewhere.Total)
	assert.Len(t, elsewhere.Days, 14)
	assert.Equal(t, new(8.0), elsewhere.MaxVCPUs)
}
