package watch_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/testkit"
)

func keysOf(column op.BoardColumn) (keys []string) {
	for _, task := range column.Tasks {
		keys = append(keys, task.Key)
	}
	return keys
}

func TestABoardShowsOpenTasksFirstAndThenTheLatestArrivals(t *testing.T) {
	k := testkit.New(t)
	k.Workflow("dev", "build", "review", "spare")
	k.WIP("dev", 9, "build", "review")
	k.Admin.Do(op.StagesArchive, op.ByID{ID: "spare"})
	oldest := k.NewTask("dev", func(in *op.TaskCreate) { in.StageID, in.Labels = "review", []string{"api"} })
	k.NewTask("dev")
	k.NewTask("dev", func(in *op.TaskCreate) { in.StageID = "review" })
	k.Admin.Do(op.TasksResolve, op.TaskResolve{TaskRef: testkit.TaskRef(k.NewTask("dev"))})
	k.Admin.Do(op.TasksArchive, testkit.TaskRef(k.NewTask("dev")))
	k.Admin.Do(op.TasksTransition, op.TaskTransition{TaskRef: testkit.TaskRef(oldest), ToStageID: "build"})

	dev := op.ByID{ID: "dev"}
	columns := k.Admin.Do(op.WorkflowsBoard, op.BoardQuery{ByID: dev}).Columns
	require.Len(t, columns, 2)
	assert.Equal(t, []string{"OPS-1", "OPS-2", "OPS-4"}, keysOf(columns[0]))
	assert.EqualValues(t, 2, columns[0].Open)
	assert.EqualValues(t, 3, columns[0].Limits[0].Open)
	assert.False(t, columns[0].More)

	cut := k.Admin.Do(op.WorkflowsBoard, op.BoardQuery{ByID: dev, Limit: 1}).Columns[0]
	assert.Equal(t, []string{"OPS-1"}, keysOf(cut))
	assert.True(t, cut.More)
	assert.Equal(t, []string{"OPS-1"}, keysOf(k.Admin.Do(op.WorkflowsBoard, op.BoardQuery{ByID: dev, Label: "api"}).Columns[0]))
	assert.Equal(t, []string{"OPS-5"}, keysOf(k.Admin.Do(op.WorkflowsBoard, op.BoardQuery{ByID: dev, Archived: true}).Columns[0]))
}

func TestNeedsAreGroupedAndOnlyFromOnesOwnSpaces(t *testing.T) {
	k := testkit.New(t)
	k.Workflow("dev", "build", "review")
	k.Check("ship", func(in *op.CheckDefine) { in.PeopleOnly = true })
	k.Check("tests")
	k.CreateCheck("review", "ship")
	k.CreateCheck("review", "tests")
	k.NewTask("dev", func(in *op.TaskCreate) { in.StageID = "review" })
	var held op.Task
	for range 3 {
		held = k.Admin.Do(op.TasksSetHold, op.HoldSet{TaskRef: testkit.TaskRef(k.NewTask("dev")), Kind: op.HoldBlocking, Reason: "ask legal"})
	}
	k.Admin.Do(op.TasksResolve, op.TaskResolve{TaskRef: testkit.TaskRef(held)})

	reader := k.User(op.RoleRead)
	needs := reader.Do(op.NeedsList, op.NeedsQuery{Limit: 1})
	require.Len(t, needs.Groups, 2)
	assert.Equal(t, op.NeedApproval, needs.Groups[0].Kind)
	assert.Equal(t, "ship", *needs.Groups[0].Cause)
	assert.Equal(t, 2, needs.Groups[1].Count)
	require.Len(t, needs.Groups[1].Items, 1)
	assert.Equal(t, "OPS-2", *needs.Groups[1].Items[0].TaskKey)
	assert.EqualValues(t, 3, reader.Do(op.NeedsTotal, struct{}{}).Total)
	assert.Zero(t, k.User("").Do(op.NeedsList, op.NeedsQuery{}).Total)
}

func TestAPersonsGateIsANeedOnceTheWorkBeforeItIsDone(t *testing.T) {
	k := testkit.New(t)
	k.Workflow("dev", "build", "deploy")
	pool := k.Pool("builders")
	k.Check("ship", func(in *op.CheckDefine) { in.PeopleOnly = true })
	k.Assign("build", pool.ID)
	k.Sentinel("build", op.NoneRequired, "deploy")
	k.RequireCheck("deploy", "ship")
	task := k.NewTask("dev")
	total := func() int64 { return k.Admin.Do(op.NeedsTotal, struct{}{}).Total }

	assert.Zero(t, total())
	k.Start(pool.ID).Succeed()
	assert.EqualValues(t, 1, total())
	k.Admin.Do(op.CheckResultsSet, op.CheckResultSet{OfTask: testkit.OfTask(task), Code: "ship", State: op.CheckPassed})
	assert.Equal(t, "deploy", k.Task(task).Stage.Key)
	assert.Zero(t, total())
}

func TestAFailedScheduledRunIsANeedUntilOneSucceeds(t *testing.T) {
	k := testkit.New(t)
	pool := k.Pool("janitors")
	rule := k.Admin.Do(op.ScheduledRulesCreate, op.ScheduledRuleCreate{
		Name: op.Set("nightly"), PoolID: op.ID(pool.ID), SubjectKind: op.SubjectSpace, EverySeconds: new(int32(60))})
	tick := func() {
		k.Advance(time.Minute)
		require.NoError(t, k.Engine.Tick(t.Context(), rule.ID, k.Engine.Now()))
	}
	tick()
	failed := k.Start(pool.ID).Fail("the disk is full")
	groups := k.Admin.Do(op.NeedsList, op.NeedsQuery{}).Groups
	require.Len(t, groups, 1)
	assert.Equal(t, []op.Need{{LeaseID: &failed.ID, ScheduledRuleID: &rule.ID, Title: "nightly", Reason: failed.Reason, Since: *failed.EndedAt}}, groups[0].Items)

	tick()
	k.Start(pool.ID).Succeed()
	assert.Zero(t, k.Admin.Do(op.NeedsTotal, struct{}{}).Total)

	k.Admin.Do(op.PoolsArchive, op.ByID{ID: op.ID(pool.ID)})
	tick()
	groups = k.Admin.Do(op.NeedsList, op.NeedsQuery{}).Groups
	require.Len(t, groups, 1)
	assert.Nil(t, groups[0].Items[0].LeaseID)
	assert.Contains(t, *groups[0].Items[0].Reason, "archived")
}

func TestWaitingForChanges(t *testing.T) {
	k := testkit.New(t)
	k.Workflow("dev", "build")
	k.NewSpace("WEB")
	reader := k.User(op.RoleRead)
	reader.Refused(op.ChangesWait, op.ChangesQuery{Spaces: []string{"WEB"}}, op.CodeNotFound)
	cursor := reader.Do(op.ChangesWait, op.ChangesQuery{WaitSeconds: 60}).Cursor
	assert.False(t, reader.Do(op.ChangesWait, op.ChangesQuery{Cursor: cursor}).Changed)

	k.NewTask("dev")
	changes := reader.Do(op.ChangesWait, op.ChangesQuery{Cursor: cursor, WaitSeconds: 60})
	assert.True(t, changes.Changed)

	// A change of configuration is seen only by someone who is already waiting.
	answered := make(chan op.Changes, 1)
	go func() {
		later, _ := reader.Try(op.ChangesWait, op.ChangesQuery{Cursor: changes.Cursor, WaitSeconds: 60})
		answered <- later
	}()
	for len(answered) == 0 {
		k.Admin.Do(op.WorkflowsUpdate, op.WorkflowUpdate{ID: "dev", Name: new("Renamed")})
	}
	assert.Equal(t, op.Changes{Changed: true, Cursor: changes.Cursor}, <-answered)
}

func TestAScopedGateIsANeedOnlyForTheTasksThatItStops(t *testing.T) {
	k := testkit.New(t)
	k.Workflow("dev", "build", "ship")
	k.Check("approval", func(c *op.CheckDefine) { c.PeopleOnly = true })
	scope := op.RuleScope{TaskType: "bug", Label: "risky", Properties: map[string]string{"area": "billing"}, ParentState: op.ParentNone}
	k.Rule(op.StageRuleCreate{StageID: "ship", Kind: op.RuleCheck, CheckCode: "approval", Mode: op.CheckRequire, Scope: scope})
	matching := func(in *op.TaskCreate) {
		in.Type, in.Labels, in.Properties = "bug", []string{"risky"}, scope.Properties
	}
	stopped := k.NewTask("dev", matching)
	for _, differently := range []func(*op.TaskCreate){
		func(in *op.TaskCreate) { in.Type = "" },
		func(in *op.TaskCreate) { in.Labels = nil },
		func(in *op.TaskCreate) { in.Properties = nil },
		func(in *op.TaskCreate) { in.ParentID = op.ID(stopped.ID) },
	} {
		k.NewTask("dev", matching, differently)
	}
	// With auto-advance off all five stay, and only the scope tells them apart.
	k.Admin.Do(op.WorkflowsUpdate, op.WorkflowUpdate{ID: "dev", AutoAdvanceEnabled: new(false)})
	k.Sentinel("build", op.NoneRequired, "ship")

	needs := k.Admin.Do(op.NeedsList, op.NeedsQuery{})
	require.EqualValues(t, 1, needs.Total)
	assert.Equal(t, stopped.Key, *needs.Groups[0].Items[0].TaskKey)
}
