package github_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/cli"
	"cadence/internal/github"
	"cadence/internal/github/githubtest"
	"cadence/internal/testkit"
)

const failingLog = "2030-01-01T00:00:00.0000000Z \x1b[31m--- FAIL: TestFooter\x1b[0m\n2030-01-01T00:00:01.0000000Z ##[error]Exit code 1.\nPost job cleanup.\n"

func TestOneOf300IssuesGoesThroughFailedCIAndAReviewToAMerge(t *testing.T) {
	b := newBoard(t)
	b.useRepository("token")
	for i := range 300 {
		b.hub.Open(maintainer, fmt.Sprint("Issue ", i+1), "", "agent")
		b.Advance(time.Minute)
	}
	b.hub.Open(maintainer, "Not for agents", "")
	b.hub.Close(b.hub.Open(maintainer, "Long done", "", "agent"), maintainer)
	const issue = 150
	b.hub.Label(issue, maintainer, "urgent")
	b.sync()
	require.Equal(t, 300, b.tasks())
	b.hub.Traffic()
	b.sync()
	assert.Equal(t, githubtest.Traffic{Requests: 2}, b.hub.Traffic(), "a quiet poll is two requests, answered 304")

	// Its priority puts it first.
	first := b.work("echo one > footer")
	b.sync()
	task := b.taskOf(issue)
	require.Equal(t, []any{"review", github.Actor, first}, []any{task.Stage.Key, task.CreatedBy, *task.Branch.Commit})
	number := int(b.link(task).PullRequest.Number)
	assert.Contains(t, b.hub.Issue(number).Body, "Closes #150")
	assert.Contains(t, b.hub.Issue(number).Body, "/spaces/OPS/tasks/"+task.Key)

	b.hub.Job(first, "test", "failure", failingLog)
	b.hub.Job(first, "lint", "", "")
	b.sync()
	assert.Equal(t, op.CheckPending, b.Task(task).Checks["ci"], "a job is still running")
	b.hub.Job(first, "lint", "success", "")
	b.sync()
	require.Equal(t, "work", b.Task(task).Stage.Key)
	briefing := b.briefing(task)
	assert.Contains(t, briefing, "--- FAIL: TestFooter\n")
	assert.Contains(t, briefing, "Process completed with exit code 1.")
	assert.NotContains(t, briefing, "Post job cleanup")

	second := b.work("echo two > footer")
	b.hub.Job(second, "test", "success", "")
	b.sync()
	assert.Equal(t, op.CheckPassed, b.Task(task).Checks["ci"])
	b.hub.Review(number, maintainer, "CHANGES_REQUESTED", "Nearly.", githubtest.Line{Path: "footer", Line: 1, Body: "Make it three."})
	b.sync()
	require.Equal(t, "work", b.Task(task).Stage.Key)
	briefing = b.briefing(task)
	assert.Contains(t, briefing, "Nearly.")
	assert.Contains(t, briefing, "maintainer on footer:1: Make it three.")
	assert.NotContains(t, briefing, "TestFooter")

	third := b.work("echo three > footer")
	b.sync()
	assert.Equal(t, "review", b.Task(task).Stage.Key, "a review sends a task back once")
	b.hub.Review(number, maintainer, "APPROVED", "")
	b.sync()
	assert.Equal(t, op.CheckPassed, b.Task(task).Checks["review"])

	address := strings.Replace(b.hub.CloneURL(), "//", "//x:"+githubtest.Token+"@", 1)
	require.Contains(t, b.hub.Git.Git("push "+address+" "+third+":main 2>&1 || true"), "Protected branch")
	b.hub.Merge(number, maintainer)
	b.sync()
	task = b.Task(task)
	assert.Equal(t, []any{"done", op.ResolutionCompleted}, []any{task.Stage.Key, op.Value(task.Resolution)})
	assert.Len(t, b.Entries(task, op.TaskResolved), 1, "the issue closed by the merge cancelled nothing")
	assert.Equal(t, b.hub.Git.Tip("main"), op.Value(task.Branch.MergedCommit))
	assert.Equal(t, "three", b.hub.Git.Git("show main:footer"))
	assert.Equal(t, []string{"closed", "merged"}, []string{b.link(task).Issue.State, b.link(task).PullRequest.State})

	// Connecting afresh, on a new server, repeats nothing.
	b.Admin.Do(op.GitHubConnectionsDelete, dev)
	b.connect()
	b.restart()
	b.sync()
	assert.Equal(t, 300, b.tasks())
	assert.Equal(t, []int{number}, b.hub.Pulls())
	assert.Zero(t, b.Scalar[int](`SELECT count(*) FROM github_links WHERE due > 0`))
}

func TestCICountsOnlyForTheTasksCurrentCommit(t *testing.T) {
	b := newBoard(t)
	task, old := b.propose()
	ci := func() op.CheckState { b.sync(); return b.Task(task).Checks["ci"] }
	b.hub.Lag(pull, true)
	b.Admin.Do(op.TasksTransition, op.TaskTransition{TaskRef: testkit.TaskRef(task), ToStageID: "work"})
	current := b.work("echo two > footer")
	b.hub.Job(old, "test", "failure", "")
	assert.Equal(t, op.CheckPending, ci(), "the pull request has not caught up")
	b.hub.Lag(pull, false)
	b.hub.Job(old, "test", "success", "")
	assert.Equal(t, op.CheckPending, ci())
	b.hub.Job(current, "test", "cancelled", "")
	assert.Equal(t, op.CheckPending, ci())
	b.hub.Job(current, "test", "success", "")
	assert.Equal(t, op.CheckPassed, ci())

	b.settings.TrustCI = []string{"other"}
	b.connect()
	pushed := b.hub.Git.Push(task.Branch.Name, "echo mine > footer")
	assert.Equal(t, op.CheckPending, ci())
	assert.Equal(t, pushed, *b.Task(task).Branch.Commit)
	b.hub.Status(pushed, "error", "The build broke.")
	assert.Equal(t, op.CheckFailed, ci())
	assert.Contains(t, b.briefing(task), "The build broke.")
}

func TestExplainPointsToThePullRequest(t *testing.T) {
	b := newBoard(t)
	task, commit := b.propose()
	for _, ciEnded := range []bool{false, true} {
		reasons := b.Admin.Do(op.TasksExplain, testkit.TaskRef(task)).Reasons
		require.Len(t, reasons, 1)
		assert.Contains(t, reasons[0].Message, b.link(task).PullRequest.URL)
		assert.Equal(t, ciEnded, reasons[0].NeedsPerson)
		assert.Nil(t, reasons[0].Action)
		b.hub.Job(commit, "test", "success", "")
		b.sync()
	}
}

func TestAnOutsidersPullRequestIsNeverTheTasks(t *testing.T) {
	b := newBoard(t)
	task := b.begin()
	b.Start(b.crew.ID).Do(op.LeaseAsk, op.Ask{Question: "Which?"})
	b.sync()
	marker, _, _ := strings.Cut(b.hub.Issue(1).Comments[0].Body, "\n")
	b.Admin.Do(op.TasksAnswer, op.TaskAnswer{TaskRef: testkit.TaskRef(task), Answer: "The left one."})
	b.work("echo one > footer")
	branch := b.Task(task).Branch.Name
	b.hub.Propose(stranger, "stranger/app", branch, "main", marker)
	b.hub.Propose(stranger, githubtest.Repository, branch, "release", marker)
	b.hub.Propose(maintainer, githubtest.Repository, branch, "old-release", "")
	rival := b.hub.Propose(stranger, githubtest.Repository, branch, "main", marker)
	b.sync()
	assert.Nil(t, b.link(task).PullRequest)
	require.Contains(t, op.Value(b.Task(task).Hold).Reason, fmt.Sprint("#", rival))

	b.hub.Close(rival, maintainer)
	b.Admin.Do(op.TasksClearHold, testkit.TaskRef(task))
	b.sync()
	assert.EqualValues(t, rival+1, b.link(task).PullRequest.Number)
	assert.Nil(t, b.Task(task).Hold)
}

func TestAnApprovalDoesNotOutlastAPush(t *testing.T) {
	b := newBoard(t)
	task, _ := b.propose()
	review := func() op.CheckState { b.sync(); return b.Task(task).Checks["review"] }
	b.hub.Review(pull, maintainer, "APPROVED", "")
	assert.Equal(t, op.CheckPassed, review())
	b.hub.Git.Push(task.Branch.Name, "echo mine > footer")
	assert.Equal(t, op.CheckPending, review())
	b.hub.Review(pull, maintainer, "APPROVED", "")
	assert.Equal(t, op.CheckPassed, review())
}

func TestInTheWorkflowThatConnectMakesAMergeCompletesATaskAndAnAgentCannot(t *testing.T) {
	b := newBoard(t)
	b.Admin.Do(op.GitHubConnectionsDelete, dev)
	var file strings.Builder
	args := []string{"github", "connect", githubtest.Repository, "--url", b.hub.URL, "--credential", "token", "--pool", "crew", "--print"}
	require.Zero(t, cli.Run(t.Context(), args, nil, &file, &file), file.String())
	assert.Empty(t, b.Admin.Do(op.SpacesApply, op.SpaceApply{YAML: file.String()}).Findings)
	b.workflowID = b.Admin.Do(op.GitHubConnectionsGet, op.RepositoryRef{WorkflowID: "app"}).WorkflowID
	sync := func() {
		_, err := b.syncer.Sync(t.Context(), b.workflowID)
		require.NoError(t, err)
	}
	b.hub.Open(maintainer, "Fix the footer", "", "agent")
	sync()
	task, worker := b.taskOf(1), b.Start(b.crew.ID)
	worker.Refused(op.CheckResultsSet, op.CheckResultSet{OfTask: testkit.OfTask(task), Code: "github-review", State: op.CheckPassed}, op.CodeForbidden)
	worker.Refused(op.TasksResolve, op.TaskResolve{TaskRef: testkit.TaskRef(task)}, op.CodeCheckRequired)
	worker.Refused(op.TasksTransition, op.TaskTransition{TaskRef: testkit.TaskRef(task), ToStageID: "done"}, op.CodeCheckRequired)
	worker.Do(op.LeaseAsk, op.Ask{Question: "Which?"})
	b.Admin.Do(op.TasksAnswer, op.TaskAnswer{TaskRef: testkit.TaskRef(task), Answer: "The left one."})
	b.work("echo one > footer")
	sync()
	b.hub.Merge(pull, maintainer)
	sync()
	task = b.Task(task)
	assert.Equal(t, []any{"done", op.ResolutionCompleted}, []any{task.Stage.Key, op.Value(task.Resolution)})
}

func TestClosingUnmergedHoldsTheTask(t *testing.T) {
	b := newBoard(t)
	task, _ := b.propose()
	b.hub.Close(pull, maintainer)
	b.sync()
	b.sync()
	require.True(t, b.Task(task).Hold.Is(op.CauseForge))
	assert.Len(t, b.Entries(task, op.HoldPlaced), 1)
	require.Len(t, b.hub.Issue(pull).Comments, 1)
	assert.Contains(t, b.hub.Issue(pull).Comments[0].Body, "closed without being merged")

	b.hub.Reopen(pull, maintainer)
	b.hub.Review(pull, maintainer, "CHANGES_REQUESTED", "First.")
	b.sync()
	b.hub.Review(pull, maintainer, "CHANGES_REQUESTED", "Second.")
	b.sync()
	assert.True(t, b.Task(task).Hold.Blocks(), "only a person clears it")
	assert.Equal(t, "review", b.Task(task).Stage.Key)
	b.Admin.Do(op.TasksClearHold, testkit.TaskRef(task))
	b.sync()
	assert.Equal(t, "work", b.Task(task).Stage.Key)
	assert.Regexp(t, `(?s)First\..*Second\.`, b.briefing(task))
	assert.Equal(t, []int{pull}, b.hub.Pulls())
	assert.Len(t, b.hub.Issue(pull).Comments, 1)
}

func TestWorkThatChangesNothingHoldsTheTask(t *testing.T) {
	b := newBoard(t)
	task := b.begin()
	b.work("true")
	b.sync()
	assert.Contains(t, b.Task(task).Hold.Reason, "changed nothing")
	assert.Empty(t, b.hub.Pulls())
}

func TestATaskMadeInCadenceGetsAPullRequestThatFollowsItsTitle(t *testing.T) {
	b := newBoard(t)
	task := b.NewTask("dev")
	b.work("echo one > file")
	b.sync()
	assert.NotContains(t, b.hub.Issue(1).Body, "Closes")
	b.Admin.Do(op.TasksUpdate, op.TaskUpdate{TaskRef: testkit.TaskRef(task), Title: new("A better title")})
	b.sync()
	assert.Equal(t, "A better title", b.hub.Issue(1).Title)
	b.hub.Rename(1, maintainer, "My own")
	b.sync()
	assert.Equal(t, "My own", b.hub.Issue(1).Title)
	b.sync() // Having seen a change, it asks from a later time, which has no ETag yet.
	b.hub.Traffic()
	b.sync()
	assert.Zero(t, b.hub.Traffic().Charged)
}

func TestTheConnectionIsNoPerson(t *testing.T) {
	b := newBoard(t)
	task, commit := b.propose()
	b.hub.Say(pull, maintainer, "Go on.")
	b.hub.Edit(1, maintainer, "Edited.")
	b.hub.Job(commit, "test", "failure", "")
	b.sync()
	assert.Equal(t, 2, b.Scalar[int](`SELECT unattended_dispatches FROM tasks`))

	b.Exec(`UPDATE checks SET people_only = true WHERE code = 'ci'`)
	b.hub.Job(b.work("echo two > footer"), "test", "success", "")
	b.sync()
	assert.Equal(t, op.CheckPending, b.Task(task).Checks["ci"])
	assert.Contains(t, op.Value(b.link(task).Problem), "only a person")
	b.Admin.Refused(op.GitHubConnectionsSet, op.GitHubConnectionSet{RepositoryRef: dev, GitHubSettings: b.settings}, op.CodeInvalid)
}

func TestAHoldIsOneCommentThatSaysLittle(t *testing.T) {
	b := newBoard(t)
	task := b.begin()
	notice := func() string {
		b.sync()
		comments := b.hub.Issue(1).Comments
		require.Len(t, comments, 1)
		return comments[0].Body
	}
	b.Start(b.crew.ID).Do(op.LeaseAsk, op.Ask{Question: "Which?\n```\n@everyone"})
	assert.Contains(t, notice(), "````text\npool crew asks: Which?\n```\n@everyone\n````")
	b.Admin.Do(op.TasksAnswer, op.TaskAnswer{TaskRef: testkit.TaskRef(task), Answer: "The left one."})
	assert.Contains(t, notice(), "no longer waiting")
	b.Start(b.crew.ID).Fail("cannot reach db.internal.example.com")
	assert.Contains(t, notice(), "on hold (lease failed)")
	assert.NotContains(t, notice(), "db.internal")
	assert.NotContains(t, b.briefing(task), "on hold (", "our own comment is not passed on")
}
