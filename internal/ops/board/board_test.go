package board_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/board"
	"cadence/internal/ops/tasks"
	"cadence/internal/testkit"
)

func named(ref op.Ref) op.ByID { return op.ByID{ID: ref} }
func byID(id int64) op.ByID    { return named(op.ID(id)) }

func stageOf(k *testkit.Kit, task op.Task) string { return k.Task(task).Stage.Key }

func order(k *testkit.Kit) (keys []string) {
	for i, stage := range k.Admin.Do(op.WorkflowsGet, named("dev")).Stages {
		assert.EqualValues(k.T, i+1, stage.Position)
		keys = append(keys, stage.Key)
	}
	return keys
}

func TestAWorkflowIsCreatedWholeOrNotAtAll(t *testing.T) {
	k := testkit.New(t)
	in := op.WorkflowCreate{Key: "dev", Name: "Development", Stages: []op.NewStage{{Key: "build"}, {Key: "build"}}}
	k.Admin.Refused(op.WorkflowsCreate, in, "already_exists")

	in.Stages[1] = op.NewStage{Key: "done", Name: "Done", ReentryLimit: 9, AbandonedWorkDetection: new(false)}
	dev := k.Admin.Do(op.WorkflowsCreate, in)
	assert.False(t, dev.AutoAdvanceEnabled)
	assert.Equal(t, []op.Stage{
		{ID: dev.Stages[0].ID, WorkflowID: dev.ID, Position: 1, Key: "build", Name: "build", ReentryLimit: 3, AbandonedWorkDetection: true},
		{ID: dev.Stages[1].ID, WorkflowID: dev.ID, Position: 2, Key: "done", Name: "Done", ReentryLimit: 9},
	}, dev.Stages)
	k.Admin.Refused(op.WorkflowsCreate, in, "already_exists")

	docs := k.Workflow("docs", "done")
	assert.Equal(t, []op.Workflow{dev, docs}, k.Admin.Do(op.WorkflowsList, op.SpacePage{}).Items)
	assert.Equal(t, []string{"id"}, k.Admin.Refused(op.StagesGet, named("done"), op.CodeInvalid).Fields, "two workflows have that key")
	assert.Equal(t, docs.Stages[0], k.Admin.Do(op.StagesGet, byID(docs.Stages[0].ID)))
}

func TestTurningAutoAdvanceOnMovesTheTasksThatWait(t *testing.T) {
	k := testkit.New(t)
	k.Workflow("dev", "build", "done")
	k.Sentinel("build", op.NoneRequired, "done")
	k.Admin.Do(op.WorkflowsUpdate, op.WorkflowUpdate{ByID: named("dev"), AutoAdvanceEnabled: new(false)})
	task := k.NewTask("dev")
	require.Equal(t, "build", task.Stage.Key)

	k.Admin.Do(op.WorkflowsUpdate, op.WorkflowUpdate{ByID: named("dev"), AutoAdvanceEnabled: new(true)})
	assert.Equal(t, "done", stageOf(k, task))
}

func TestAChangeToAWorkflowLeavesAloneTheTasksThatNoRuleActsOn(t *testing.T) {
	k := testkit.New(t)
	k.Workflow("dev", "work", "done")
	k.Sentinel("work", op.AllPassed, "done")
	k.NewTask("dev", func(in *op.TaskCreate) { in.StageID = "done" })
	version := func() string { return k.Scalar[string]("SELECT xmin::text FROM tasks") }
	before := version()

	k.Admin.Do(op.StagesUpdate, op.StageUpdate{ID: "done", Position: new(int32(1))})
	k.Admin.Do(op.WorkflowsUpdate, op.WorkflowUpdate{ID: "dev", AutoAdvanceEnabled: new(false)})
	k.Admin.Do(op.SpacesArchive, op.InSpace{})
	k.Admin.Do(op.SpacesUnarchive, op.InSpace{})
	assert.Equal(t, before, version())
}

func TestDeletingAWorkflow(t *testing.T) {
	k := testkit.New(t)
	k.Workflow("docs", "draft")
	k.Workflow("dev", "build", "review")
	k.Sentinel("build", op.AllPassed, "review")
	k.Sentinel("review", op.AnyFailed, "build")
	k.WIP("dev", 1, "review")
	task := k.NewTask("dev")
	assert.Contains(t, k.Admin.Refused(op.WorkflowsDelete, named("dev"), "in_use").Message, "tasks")
	assert.Len(t, k.Admin.Do(op.StageRulesList, op.StageRuleFilter{}).Items, 2)

	k.Admin.Do(op.TasksTransfer, op.TaskTransfer{TaskRef: testkit.TaskRef(task), WorkflowID: "docs"})
	k.Admin.Do(op.WorkflowsDelete, named("dev"))
	k.Admin.Refused(op.StagesGet, named("build"), op.CodeNotFound)
	assert.Empty(t, k.Admin.Do(op.WIPConstraintsList, op.WorkflowPage{}).Items)
}

func TestStagesStayNumberedFromOne(t *testing.T) {
	k := testkit.New(t)
	k.Workflow("dev", "a", "b")
	k.Admin.Do(op.StagesCreate, op.StageCreate{WorkflowID: "dev", Key: "c"})
	k.Admin.Do(op.StagesCreate, op.StageCreate{WorkflowID: "dev", Key: "d", Position: 1})
	assert.Equal(t, []string{"d", "a", "b", "c"}, order(k))
	assert.EqualValues(t, 4, k.Admin.Do(op.StagesUpdate, op.StageUpdate{ByID: named("a"), Position: new(int32(99))}).Position)
	k.Admin.Do(op.StagesDelete, named("b"))
	assert.Equal(t, []string{"d", "c", "a"}, order(k))

	first := k.Admin.Do(op.StagesList, op.WorkflowPage{WorkflowID: "dev", Limit: 2})
	rest := k.Admin.Do(op.StagesList, op.WorkflowPage{Cursor: *first.NextCursor})
	assert.Equal(t, "[d c] [a]", fmt.Sprint(first.Items, rest.Items))
	assert.Nil(t, rest.NextCursor)
}

func TestAWorkflowHasALimitOfStages(t *testing.T) {
	k := testkit.New(t)
	keys := make([]string, op.MaxStages)
	for i := range keys {
		keys[i] = fmt.Sprint("s", i)
	}
	k.Workflow("dev", keys...)
	k.Admin.Refused(op.StagesCreate, op.StageCreate{WorkflowID: "dev", Key: "more"}, op.CodeInvalid)
}

func TestReorderingStagesCanLiftADependency(t *testing.T) {
	k := testkit.New(t)
	k.Workflow("dev", "plan", "build", "ship")
	k.Assign("build", k.Pool("builders").ID)
	blocker, task := k.NewTask("dev"), k.NewTask("dev")
	k.Admin.Do(op.DependenciesCreate, op.DependencyCreate{OfTask: testkit.OfTask(task), BlockerID: op.ID(blocker.ID), FromStageID: "plan"})
	k.Admin.Do(op.TasksTransition, op.TaskTransition{TaskRef: testkit.TaskRef(task), ToStageID: "build"})
	require.Empty(t, k.Leases(task))

	k.Admin.Do(op.StagesUpdate, op.StageUpdate{ByID: named("plan"), Position: new(int32(3))})
	assert.Len(t, k.Leases(task), 1)
}

func TestUnarchivingAStageLetsTasksInAndOut(t *testing.T) {
	k := testkit.New(t)
	k.Workflow("dev", "build", "review", "done")
	before, at := k.NewTask("dev"), k.NewTask("dev", func(in *op.TaskCreate) { in.StageID = "review" })
	k.Admin.Do(op.StagesArchive, named("review"))
	k.Sentinel("build", op.NoneRequired, "review")
	k.Sentinel("review", op.NoneRequired, "done")
	require.Equal(t, []string{"build", "review"}, []string{stageOf(k, before), stageOf(k, at)})

	k.Admin.Do(op.StagesUnarchive, named("review"))
	assert.Equal(t, []string{"done", "done"}, []string{stageOf(k, before), stageOf(k, at)})
}

func TestTurningDetectionOnFindsAbandonedWork(t *testing.T) {
	k := testkit.New(t)
	k.Workflow("dev", "build")
	pool := k.Pool("builders")
	k.Assign("build", pool.ID)
	k.CreateCheck("build", k.Check("tests").Code)
	k.Admin.Do(op.StagesUpdate, op.StageUpdate{ByID: named("build"), AbandonedWorkDetection: new(false)})
	task := k.NewTask("dev")
	k.Start(pool.ID).Succeed()
	k.Advance(time.Hour)
	k.Sweep()
	require.Nil(t, k.Task(task).Hold)

	k.Admin.Do(op.StagesUpdate, op.StageUpdate{ByID: named("build"), AbandonedWorkDetection: new(true)})
	assert.NotNil(t, k.Task(task).Hold)
}

func TestWhatIsInUseCannotBeDeleted(t *testing.T) {
	k := testkit.New(t)
	k.Workflow("dev", "occupied", "source", "destination", "counted", "blocking")
	task := k.NewTask("dev")
	k.Sentinel("source", op.NoneRequired, "destination")
	k.WIP("dev", 1, "counted")
	k.Admin.Do(op.DependenciesCreate, op.DependencyCreate{OfTask: testkit.OfTask(task), BlockerID: op.ID(k.NewTask("dev").ID), FromStageID: "blocking"})
	for stage, user := range map[op.Ref]string{"occupied": "tasks", "destination": "stage rules", "counted": "WIP constraint", "blocking": "dependencies"} {
		assert.Contains(t, k.Admin.Refused(op.StagesDelete, named(stage), "in_use").Message, user)
	}

	k.RequireCheck("counted", k.Check("ruled").Code)
	k.Admin.Do(op.CheckResultsSet, op.CheckResultSet{OfTask: testkit.OfTask(task), Code: k.Check("set").Code, State: op.CheckPassed})
	k.Check("needed")
	k.Pool("shippers", func(in *op.PoolCreate) { in.RequiresCheck = op.Set[op.Ref]("needed") })
	k.Check("classified")
	k.Classifier("sorter", func(in *op.VersionFields) {
		in.Output = &op.ClassifierOutput{Checks: map[string]string{"classified": "passed"}}
	})
	for check, user := range map[op.Ref]string{"ruled": "stage rules", "set": "check results", "needed": "pools", "classified": "classifier"} {
		assert.Contains(t, k.Admin.Refused(op.ChecksDelete, named(check), "in_use").Message, user)
	}
	k.Admin.Do(op.ChecksDelete, byID(k.Check("spare").ID))
	k.Admin.Refused(op.ChecksGet, named("spare"), op.CodeNotFound)
}

func TestWhoMaySetACheck(t *testing.T) {
	k := testkit.New(t)
	gone, reviewers := k.Pool("gone"), k.Pool("reviewers")
	check := k.Check("review", func(in *op.CheckDefine) { in.PoolIDs = []op.Ref{"gone", op.ID(gone.ID)} })
	assert.Equal(t, []int64{gone.ID}, check.PoolIDs)
	k.Admin.Refused(op.ChecksCreate, op.CheckDefine{Code: "review", Name: "Again"}, "already_exists")
	k.Admin.Refused(op.ChecksCreate, op.CheckDefine{Code: "other", Name: "Other", PoolIDs: []op.Ref{"nobody"}}, op.CodeNotFound)

	k.Admin.Do(op.PoolsDelete, byID(gone.ID))
	k.Admin.Do(op.ChecksUpdate, op.CheckUpdate{ByID: named("review"), PeopleOnly: new(true), PoolIDs: &[]op.Ref{"reviewers", op.ID(gone.ID)}})
	check.PeopleOnly, check.PoolIDs = true, []int64{gone.ID, reviewers.ID}
	assert.Equal(t, []op.Check{check}, k.Admin.Do(op.ChecksList, op.SpacePage{}).Items)
	assert.Empty(t, k.Admin.Do(op.ChecksUpdate, op.CheckUpdate{ByID: named("review"), PoolIDs: &[]op.Ref{}}).PoolIDs)
}

func TestLooseningAWIPConstraintLetsWaitingTasksIn(t *testing.T) {
	k := testkit.New(t)
	k.Workflow("dev", "ready", "also-ready", "build", "other")
	k.Workflow("docs", "draft")
	k.Sentinel("ready", op.NoneRequired, "build")
	k.Sentinel("also-ready", op.NoneRequired, "build")
	wip := k.WIP("dev", 0, "build")
	k.Admin.Refused(op.WIPConstraintsCreate, op.WIPConstraintCreate{WorkflowID: "dev", StageIDs: []op.Ref{"build", "build"}}, "already_exists")
	foreign := op.ID(k.Admin.Do(op.StagesGet, named("draft")).ID)
	assert.Equal(t, []string{"stage_ids"},
		k.Admin.Refused(op.WIPConstraintsUpdate, op.WIPConstraintUpdate{ByID: byID(wip.ID), StageIDs: []op.Ref{foreign}}, op.CodeInvalid).Fields)
	for range 4 {
		k.NewTask("dev")
	}
	last := k.NewTask("dev", func(in *op.TaskCreate) { in.StageID = "also-ready" })
	building := func() []op.Task { return k.Admin.Do(op.TasksList, op.TaskFilter{StageID: "build"}).Items }
	require.Empty(t, building())

	raised := k.Admin.Do(op.WIPConstraintsUpdate, op.WIPConstraintUpdate{ByID: byID(wip.ID), Limit: new(int32(2))})
	assert.Equal(t, raised, k.Admin.Do(op.WIPConstraintsGet, byID(wip.ID)))
	assert.Len(t, building(), 2)

	k.Admin.Do(op.WIPConstraintsUpdate, op.WIPConstraintUpdate{ByID: byID(wip.ID), StageIDs: []op.Ref{"also-ready", "build"}})
	assert.Equal(t, "build", stageOf(k, last), "its move is now inside the set, though it was last in line")
	assert.Len(t, building(), 3)

	k.Admin.Do(op.WIPConstraintsDelete, byID(wip.ID))
	assert.Len(t, building(), 5)
}

func TestHandlersInOneTransactionSeeEachOthersChanges(t *testing.T) {
	k, ctx := testkit.New(t), t.Context()
	k.Workflow("dev", "build")
	k.Pool("builders")
	var task op.Task
	space := db.Space{ID: k.Admin.Do(op.SpacesGet, op.InSpace{}).ID}
	require.NoError(t, k.Engine.Write(ctx, engine.Call{Space: space}, func(tx *engine.Tx) error {
		_, err := board.CreateRule(ctx, tx, op.StageRuleCreate{StageID: "build", Kind: op.RuleAssignment, PoolID: "builders"})
		require.NoError(t, err)
		task, err = tasks.Create(ctx, tx, op.TaskCreate{WorkflowID: "dev", Title: "A task"})
		return err
	}))
	assert.Len(t, k.Leases(task), 1)
}

func TestAWorkflowIsNotDeletedFromUnderALease(t *testing.T) {
	k, ctx := testkit.New(t), t.Context()
	dev, pool := k.Workflow("dev", "build"), k.Pool("nightly")
	require.NoError(t, k.Engine.AsSystem(ctx, k.Admin.Do(op.SpacesGet, op.InSpace{}).ID, func(tx *engine.Tx) error {
		_, err := tx.Mint(ctx, engine.Order{PoolID: pool.ID, Subject: engine.Subject{Kind: op.SubjectWorkflow, ID: dev.ID}, Origin: op.OriginSchedule})
		return err
	}))
	worker := k.Start(pool.ID)
	k.Admin.Refused(op.WorkflowsDelete, named("dev"), "in_use")
	worker.Succeed()
	k.Admin.Do(op.WorkflowsDelete, named("dev"))
}
