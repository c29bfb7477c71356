package github_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/github/githubtest"
	"cadence/internal/testkit"
)

func TestAnApprovalDoesNotLetTheAgentCompleteATaskThatCameBack(t *testing.T) {
	b := newBoard(t)
	b.RequireCheck("done", "review")
	task, commit := b.propose()
	b.hub.Review(pull, maintainer, "APPROVED", "")
	b.sync()
	require.Equal(t, op.CheckPassed, b.Task(task).Checks["review"])
	b.hub.Job(commit, "test", "failure", "")
	b.sync()
	b.sync()
	require.Equal(t, "work", b.Task(task).Stage.Key)
	b.Start(b.crew.ID).Refused(op.TasksTransition, op.TaskTransition{TaskRef: testkit.TaskRef(task), ToStageID: "done"}, op.CodeCheckRequired)
}

func TestNoPassOutlastsItsCommit(t *testing.T) {
	for name, push := range map[string]func(*board, op.Task){
		"a person's push, while CI cannot be read": func(b *board, task op.Task) {
			b.refuse(http.MethodGet, "/check-runs", http.StatusForbidden)
			b.hub.Git.Push(task.Branch.Name, "echo mine > footer")
		},
		"a worker's, at a later stage, before GitHub has caught up": func(b *board, task op.Task) {
			b.hub.Lag(pull, true)
			b.Assign("done", b.crew.ID)
			b.Admin.Do(op.TasksTransition, op.TaskTransition{TaskRef: testkit.TaskRef(task), ToStageID: "done"})
			b.work("echo two > footer")
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBoard(t)
			task, commit := b.propose()
			b.hub.Review(pull, maintainer, "APPROVED", "")
			b.hub.Job(commit, "test", "success", "")
			require.Equal(t, op.CheckPassed, b.ci(task))
			push(b, task)
			assert.Equal(t, op.CheckPending, b.ci(task))
			assert.Equal(t, op.CheckPending, b.Task(task).Checks["review"])
		})
	}
}

func TestTheLaterOfARequestAndAnApprovalStands(t *testing.T) {
	b := newBoard(t)
	b.settings.ReworkStage = ""
	b.connect()
	task, _ := b.propose()
	review := func(by, state string) op.CheckState {
		b.hub.Review(pull, by, state, "So I say.")
		b.sync()
		b.sync()
		return b.Task(task).Checks["review"]
	}
	assert.Equal(t, op.CheckFailed, review(maintainer, "CHANGES_REQUESTED"))
	assert.Equal(t, op.CheckPassed, review(maintainer, "APPROVED"))
	assert.Equal(t, op.CheckFailed, review(githubtest.TokenOwner, "COMMENTED"))
	assert.Equal(t, op.CheckPassed, review(maintainer, "APPROVED"))
}

func TestATaskThatReturnsUnchangedAsksForAPerson(t *testing.T) {
	for check, fail := range map[string]func(b *board, commit, words string){
		"ci":     func(b *board, commit, words string) { b.hub.Job(commit, "test", "failure", words) },
		"review": func(b *board, _, words string) { b.hub.Review(pull, maintainer, "CHANGES_REQUESTED", words) },
	} {
		t.Run(check, func(t *testing.T) {
			b := newBoard(t)
			for _, stage := range []op.Ref{"work", "review"} {
				b.Admin.Do(op.StagesUpdate, op.StageUpdate{ID: stage, ReentryLimit: new(int32(4))})
			}
			task, commit := b.propose()
			fail(b, commit, "The base is broken.")
			b.sync()
			b.Start(b.crew.ID).Succeed()
			b.sync()
			require.Equal(t, "review", b.Task(task).Stage.Key)
			require.Contains(t, op.Value(b.Task(task).Hold).Reason, check+" failed, and returned with no new commit")
			assert.Contains(t, b.hub.Issue(pull).Comments[0].Body, "no new commit")

			b.Admin.Do(op.TasksTransition, op.TaskTransition{TaskRef: testkit.TaskRef(task), ToStageID: "work"})
			b.Start(b.crew.ID).Succeed()
			b.sync()
			require.Contains(t, op.Value(b.Task(task).Hold).Reason, "no new commit", "no sync saw that it was away")

			b.hub.Job(commit, "test", "", "")
			b.sync()
			fail(b, commit, "Something else.")
			b.sync()
			require.Equal(t, "work", b.Task(task).Stage.Key)
			b.work("echo two > footer")
			b.sync()
			assert.Equal(t, "review", b.Task(task).Stage.Key)
			assert.Nil(t, b.Task(task).Hold)
			assert.Contains(t, b.hub.Issue(pull).Comments[0].Body, "no longer waiting")
		})
	}
}
