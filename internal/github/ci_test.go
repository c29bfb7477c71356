package github_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/github/githubtest"
	. "cadence/internal/testkit"
)

func (b *board) ci(task op.Task) op.CheckState {
	b.T.Helper()
	b.sync()
	return b.Task(task).Checks["ci"]
}

func (b *board) runWorkflow(commit, conclusion, log string) {
	b.hub.Run(githubtest.Workflow{Commit: commit, Conclusion: conclusion, Log: log, Actor: githubtest.AppLogin, Repository: githubtest.Repository})
}

func TestOnlyAWorkflowsNewestRunCounts(t *testing.T) {
	b := newBoard(t)
	task, commit := b.propose()
	b.runWorkflow(commit, "cancelled", "Stopped.")
	b.runWorkflow(commit, "failure", "Flaky.")
	b.runWorkflow(commit, "", "")
	b.hub.Status(commit, "success", "")
	assert.Equal(t, op.CheckPending, b.ci(task), "the newest has no job yet")
	b.runWorkflow(commit, "success", "Fine.")
	assert.Equal(t, op.CheckPassed, b.ci(task))

	b.runWorkflow(commit, "startup_failure", "")
	assert.Equal(t, op.CheckFailed, b.ci(task))
	assert.Contains(t, b.briefing(task), "workflow CI: startup_failure")
}

func TestCIThatAnOutsiderCausedIsIgnored(t *testing.T) {
	b := newBoard(t)
	task, commit := b.propose()
	outsiders := func(conclusion string) {
		run := githubtest.Workflow{Commit: commit, Conclusion: conclusion, Log: "Not from a collaborator."}
		for run.Actor, run.Repository = range map[string]string{stranger: githubtest.Repository, "theirs[bot]": "stranger/app"} {
			b.hub.Run(run)
		}
	}
	for _, conclusion := range []string{"failure", "success"} {
		outsiders(conclusion)
		assert.Equal(t, op.CheckPending, b.ci(task))
	}
	b.runWorkflow(commit, "failure", "The footer is wrong.")
	outsiders("failure")
	assert.Equal(t, op.CheckFailed, b.ci(task))
	assert.Contains(t, b.briefing(task), "The footer is wrong.")
	assert.NotContains(t, b.briefing(task), "Not from a collaborator.")
}

func TestATaskSaysWhenItWaitsForCIInVain(t *testing.T) {
	b := newBoard(t)
	task, commit := b.propose()
	explains := func(after time.Duration, needsPerson bool, message string) {
		t.Helper()
		b.Advance(after)
		b.sync()
		entries := len(b.Entries(task, op.CheckSet))
		require.Equal(t, op.CheckPending, b.ci(task))
		assert.Len(t, b.Entries(task, op.CheckSet), entries, "it is said once")
		reasons := Do(b.Admin, op.TasksExplain, TaskRef(task)).Reasons
		require.Len(t, reasons, 1)
		assert.Contains(t, reasons[0].Message, message)
		assert.Equal(t, needsPerson, reasons[0].NeedsPerson)
	}
	explains(5*time.Minute, false, "it waits for CI")
	explains(6*time.Minute, true, "no CI has started")
	b.hub.Job(commit, "test", "", "")
	explains(time.Hour, false, "it waits for CI")
	b.hub.Job(commit, "test", "cancelled", "")
	explains(time.Hour, true, "was cancelled")
	b.refuse(http.MethodGet, "/check-runs", http.StatusForbidden)
	explains(0, true, "Not possible")
}

func TestOnlyAPersonOverrulesCI(t *testing.T) {
	b := newBoard(t)
	task, commit := b.propose()
	b.hub.Job(commit, "test", "failure", "")
	require.Equal(t, op.CheckFailed, b.ci(task))
	pass := op.CheckResultSet{OfTask: OfTask(task), Code: "ci", State: op.CheckPassed, Commit: commit}
	Refused(b.Start(b.crew.ID).Actor, op.CheckResultsSet, pass, op.CodeForbidden)
	Do(b.Admin, op.CheckResultsSet, pass)
	assert.Equal(t, op.CheckPassed, b.ci(task))
}
