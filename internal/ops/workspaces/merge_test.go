package workspaces_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
	"cadence/internal/testkit"
)

func requiring(check string) func(*op.PoolCreate) {
	return func(in *op.PoolCreate) { in.RequiresCheck = op.Set(op.Ref(check)) }
}

func pass(who testkit.Actor, task op.Task, check, commit string) op.CheckResult {
	return who.Do(op.CheckResultsSet, op.CheckResultSet{OfTask: testkit.OfTask(task), Code: check, State: op.CheckPassed, Commit: commit})
}

func (b *board) start(pool op.Pool, task op.Task) *testkit.Worker {
	b.Admin.Do(op.TasksAssign, op.TaskAssign{TaskRef: testkit.TaskRef(task), Assignee: "pool:" + string(op.ID(pool.ID))})
	return b.Start(pool.ID)
}

// approved gives a task that was worked by the script and approved, and a lease that may merge it.
func (b *board) approved(script string) (task op.Task, commit string, merger *testkit.Worker) {
	b.Check("approved", func(in *op.CheckDefine) { in.PeopleOnly = true })
	task = b.NewTask("dev")
	h := b.work(b.crew, script)
	commit = h.save().Commit
	h.Succeed()
	assert.Equal(b.T, commit, op.Value(pass(b.Admin, task, "approved", "").Commit))
	return task, commit, b.start(b.Pool("mergers", requiring("approved")), task)
}

func TestAMergeCanBeRepeatedAndItsDiffStays(t *testing.T) {
	b := newBoard(t)
	task, commit, merger := b.approved("echo one > file")
	theirs := b.repository.Push("main", "echo other > other")

	merged := merger.Do(op.LeaseMerge, op.LeaseRef{})
	assert.Equal(t, op.Merged{Base: "main", Commit: commit, BaseCommit: b.repository.Tip("main")}, merged)
	assert.Equal(t, theirs+" "+commit, b.repository.Git("log -1 --format=%P main"))
	assert.Equal(t, merged, merger.Do(op.LeaseMerge, op.LeaseRef{}))
	b.repository.Git("branch -D " + branch)
	assert.Equal(t, merged, merger.Do(op.LeaseMerge, op.LeaseRef{}))

	assert.Len(t, b.Entries(task, op.BranchMerged), 1)
	assert.Equal(t, merged.BaseCommit, *b.Task(task).Branch.MergedCommit)
	assert.Len(t, b.history(task).Commits, 1)
	assert.Equal(t, []op.ChangedFile{{Path: "file", Added: 1}}, b.Admin.Do(op.TasksDiff, op.DiffQuery{TaskRef: testkit.TaskRef(task)}).Files)
	b.Admin.Refused(op.TasksDiff, op.DiffQuery{TaskRef: testkit.TaskRef(task), Path: "../x"}, op.CodeInvalid)
}

func TestOnlyTheApprovedCommitIsMerged(t *testing.T) {
	b := newBoard(t)
	task, _, merger := b.approved("echo one > file")
	before, later := b.repository.Tip("main"), b.repository.Push(branch, "echo two > file")
	assert.Contains(t, merger.Refused(op.LeaseMerge, op.LeaseRef{}, op.CodeBranchMoved).Message, later[:12])

	b.Admin.Do(op.CheckResultsSet, op.CheckResultSet{OfTask: testkit.OfTask(task), Code: "approved", State: op.CheckFailed, Commit: later})
	merger.Refused(op.LeaseMerge, op.LeaseRef{}, op.CodeCheckRequired)
	pass(b.Admin, task, "approved", later)
	b.Admin.Do(op.TasksSetHold, op.HoldSet{TaskRef: testkit.TaskRef(task), Kind: op.HoldBlocking, Reason: "Wait"})
	merger.Refused(op.LeaseMerge, op.LeaseRef{}, op.CodeTaskOnHold)
	assert.Equal(t, before, b.repository.Tip("main"))

	b.Admin.Do(op.TasksClearHold, testkit.TaskRef(task))
	merger.Do(op.LeaseMerge, op.LeaseRef{})
	assert.Equal(t, later, b.repository.Tip("main"))
}

func TestAConflictWithTheBaseIsNamed(t *testing.T) {
	b := newBoard(t)
	task, _, merger := b.approved("echo ours > README")
	theirs := b.repository.Push("main", "echo theirs > README")
	assert.Contains(t, merger.Refused(op.LeaseMerge, op.LeaseRef{}, op.CodeMergeConflict).Message, "conflicts in README")
	assert.Equal(t, theirs, b.repository.Tip("main"))
	assert.Equal(t, []string{"README"}, b.history(task).Conflicts)
	assert.Contains(t, b.checkOut(merger, "true").Notes(), `- "README"`)
}

func TestATaskWithNoWorkIsNotMerged(t *testing.T) {
	b := newBoard(t)
	_, _, merger := b.approved("true")
	merger.Refused(op.LeaseMerge, op.LeaseRef{}, op.CodeNothingToMerge)
}

func TestWhoMayMerge(t *testing.T) {
	b := newBoard(t)
	b.Check("tested")
	task := b.NewTask("dev")
	h := b.work(b.crew, "echo one > file")
	commit := h.save().Commit
	assert.Equal(t, h.Commit, *pass(h.Actor, task, "tested", "").Commit, "a worker's verdict is for what it checked out")
	h.Refused(op.LeaseMerge, op.LeaseRef{}, op.CodeForbidden)

	pass(b.Admin, task, "tested", commit)
	runner := b.start(b.Pool("runners", requiring("tested")), task)
	assert.Contains(t, runner.Refused(op.LeaseMerge, op.LeaseRef{}, op.CodeForbidden).Message, "people_only")

	b.use(op.RepositorySettings{URL: b.repository.Dir, MergeCheck: "tested"})
	pass(runner.Actor, task, "tested", commit)
	assert.Contains(t, runner.Refused(op.LeaseMerge, op.LeaseRef{}, op.CodeForbidden).Message, "its own approval")
	pass(b.Admin, task, "tested", commit)
	assert.Equal(t, commit, runner.Do(op.LeaseMerge, op.LeaseRef{}).BaseCommit)
}

func TestATaskThatIsSentBackMustPassTheLaterChecksAgain(t *testing.T) {
	b := newBoard(t)
	b.Workflow("code", "triage", "implement", "test", "approve")
	b.Admin.Do(op.RepositoriesSet, op.RepositorySet{
		WorkflowID: "code", URL: b.repository.Dir,
	})
	b.CreateCheck("triage", b.Check("clear").Code)
	b.CreateCheck("test", b.Check("tests").Code)
	b.RequireCheck("approve", "tests")
	task := b.NewTask("code")
	to := func(stage op.Ref) op.TaskTransition {
		return op.TaskTransition{TaskRef: testkit.TaskRef(task), ToStageID: stage}
	}
	pass(b.Admin, task, "clear", "")
	b.Admin.Do(op.TasksTransition, to("test"))
	pass(b.Admin, task, "tests", "")
	b.Admin.Do(op.TasksTransition, to("approve"))

	b.Admin.Do(op.TasksTransition, to("implement"))
	assert.Equal(t, map[string]op.CheckState{"clear": op.CheckPassed, "tests": op.CheckPending}, b.Task(task).Checks)
	b.Admin.Refused(op.TasksTransition, to("approve"), op.CodeCheckRequired)
}

func TestAWorkerCannotCompleteItsTaskAheadOfTheRequiredChecks(t *testing.T) {
	b := newBoard(t)
	b.RequireCheck("review", b.Check("tests").Code)
	b.Rule(op.StageRuleCreate{StageID: "review", Kind: op.RuleResolution, Action: op.ActionResolve})
	task := b.NewTask("dev")
	worker := b.Start(b.crew.ID)

	assert.Contains(t, worker.Refused(op.TasksResolve, op.TaskResolve{}, op.CodeCheckRequired).Message, "requires check tests")
	pass(b.Admin, task, "tests", "")
	assert.NotNil(t, worker.Do(op.TasksResolve, op.TaskResolve{}).Resolution)
}
