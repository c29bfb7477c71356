package github_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/github/githubtest"
	"cadence/internal/testkit"
)

func (b *board) problem() string {
	b.T.Helper()
	b.Advance(time.Hour)
	_, connection := b.trySync()
	require.Equal(b.T, op.GitHubFailing, connection.State)
	return *connection.Problem
}

func TestAConnectionThatKeepsFailingNeedsAPerson(t *testing.T) {
	b := newBoard(t)
	task, commit := b.propose()
	useToken := func(token string) {
		b.Admin.Do(op.CredentialsUpdate, op.CredentialUpdate{ID: "token", Value: &token})
	}
	needs := func() []op.NeedGroup {
		groups := b.Admin.Do(op.NeedsList, op.NeedsQuery{}).Groups
		assert.Equal(t, len(groups) > 0, b.Admin.Do(op.TasksExplain, testkit.TaskRef(task)).Reasons[0].NeedsPerson, "explain agrees")
		return groups
	}
	useToken("a-revoked-token")
	for range 6 {
		require.Empty(t, needs())
		b.problem()
	}
	group := needs()[0]
	assert.Equal(t, []any{op.NeedConnection, "dev", "example/app"}, []any{group.Kind, *group.Cause, group.Items[0].Title})
	assert.Contains(t, *group.Items[0].Reason, "Bad credentials")

	useToken(b.hub.InstallApp())
	assert.Contains(t, b.problem(), "holds a private key, not a token")
	useToken(githubtest.Token)
	b.Admin.Do(op.GitHubConnectionsSync, dev)
	b.hub.Job(commit, "test", "success", "")
	b.sync()
	assert.Zero(t, b.Admin.Do(op.NeedsList, op.NeedsQuery{}).Total)
}

func TestTasksCarryOnInARenamedRepository(t *testing.T) {
	b := newBoard(t)
	b.useRepository("token")
	task, commit := b.propose()
	b.hub.RenameRepository("example/shop")
	_, connection := b.trySync()
	assert.Equal(t, op.GitHubMoved, connection.State)
	assert.Contains(t, *b.Admin.Do(op.NeedsList, op.NeedsQuery{}).Groups[0].Items[0].Reason, "has been renamed")
	assert.Contains(t, b.Admin.Do(op.TasksExplain, testkit.TaskRef(task)).Reasons[0].Message, "keeps failing")

	b.settings.Repository = "example/shop"
	b.useRepository("token")
	b.connect()
	b.hub.Job(commit, "test", "failure", "")
	assert.Equal(t, op.CheckFailed, b.ci(task))
	b.work("echo two >> footer")
	b.hub.Merge(pull, maintainer)
	b.sync()
	assert.Equal(t, op.ResolutionCompleted, op.Value(b.Task(task).Resolution))
	assert.Equal(t, "one\ntwo", b.hub.Git.Git("show main:footer"))
	assert.Equal(t, b.hub.URL+"/example/shop/issues/1", b.link(task).Issue.URL)
	assert.Equal(t, []any{1, []int{pull}}, []any{b.tasks(), b.hub.Pulls()})
}

func TestARepositoryThatTakesTheNameStartsNothing(t *testing.T) {
	b := newBoard(t)
	old, _ := b.propose()
	b.hub.Impersonate()
	b.hub.Edit(1, maintainer, "Another issue.")
	b.hub.Merge(pull, maintainer)
	b.hub.Reopen(1, maintainer)
	assert.Contains(t, b.problem(), "is now another repository")
	b.connect()
	assert.Contains(t, b.problem(), "is now another repository")
	assert.Equal(t, 1, b.tasks())

	b.Admin.Do(op.GitHubConnectionsDelete, dev)
	b.connect()
	b.sync()
	assert.Equal(t, 2, b.tasks())
	assert.Nil(t, b.Task(old).Resolution)
	assert.Equal(t, "It is upside down.", *b.Task(old).Description)
}

func TestNoIssueIsTakenWhilePausedOrWithoutTheBaseBranch(t *testing.T) {
	b := newBoard(t)
	b.hub.Open(maintainer, "An issue", "", "agent")
	b.hub.UseDefaultBranch("trunk")
	b.hub.Git.Git("update-ref -d refs/heads/main")
	assert.Contains(t, b.problem(), "has no branch main, and its default is trunk")
	b.settings.Paused = true
	b.connect()
	_, connection := b.trySync()
	assert.Equal(t, []any{op.GitHubPaused, "trunk", 0}, []any{connection.State, op.Value(connection.DefaultBranch), b.tasks()})

	b.hub.Git.Git("branch main trunk")
	b.settings.Paused = false
	b.connect()
	b.sync()
	assert.Equal(t, 1, b.tasks())
}
