package github_test

import (
	"fmt"
	"net/http/httptest"
	"net/netip"
	"os"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/require"

	"cadence/api"
	"cadence/api/client"
	"cadence/api/op"
	"cadence/internal/egress"
	"cadence/internal/engine"
	"cadence/internal/github"
	"cadence/internal/github/githubtest"
	"cadence/internal/gitmirror/gittest"
	"cadence/internal/testkit"
	"cadence/internal/worker/workspace"
)

const (
	maintainer = githubtest.Maintainer
	stranger   = "stranger"
)

var dev = op.RepositoryRef{WorkflowID: "dev"}

// board has the workflow dev, connected to the mock. The pool crew works a task, which then waits at review.
type board struct {
	*testkit.Kit
	hub        *githubtest.Mock
	syncer     *github.Syncer
	settings   op.GitHubSettings
	workflowID int64
	crew       op.Pool
	server     string
}

func newBoard(t *testing.T) *board {
	t.Parallel()
	b := &board{Kit: testkit.New(t)}
	b.hub = githubtest.New(t, b.Engine.Now)
	server := httptest.NewServer(api.New(api.Config{Pipeline: b.Pipeline, Mount: []func(gin.IRouter){
		api.Git(b.Pipeline), api.GitHub(github.Receiver{Engine: b.Engine}.Receive),
	}}))
	t.Cleanup(server.Close)
	b.server, b.crew, b.workflowID = server.URL, b.Pool("crew"), b.Workflow("dev", "work", "review", "done").ID
	b.Assign("work", b.crew.ID)
	b.Sentinel("work", op.NoneRequired, "review")
	for _, code := range []string{"ci", "review"} {
		b.CreateCheck("review", b.Check(code).Code)
	}
	b.Credential("token", githubtest.Token)
	// git costs far less by a path. Tests that need its HTTP call useRepository.
	b.Admin.Do(op.RepositoriesSet, op.RepositorySet{RepositoryRef: dev, URL: b.hub.Git.Dir})
	b.settings = op.GitHubSettings{
		Repository: githubtest.Repository, URL: b.hub.URL, Credential: "token", Priorities: map[string]int32{"urgent": 10},
		CICheck: "ci", ReviewCheck: "review", ReworkStage: "work", MergedStage: "done",
	}
	b.connect()
	b.restart()
	return b
}

func (b *board) useRepository(credential string) {
	b.Admin.Do(op.RepositoriesSet, op.RepositorySet{RepositoryRef: dev, URL: b.hub.CloneURL(), Credential: credential})
}

func (b *board) connect() {
	b.Admin.Do(op.GitHubConnectionsSet, op.GitHubConnectionSet{RepositoryRef: dev, GitHubSettings: b.settings})
}

// restart is a new server, which has only the record.
func (b *board) restart() {
	b.syncer = &github.Syncer{Engine: b.Engine, Client: egress.Client(egress.Ranges{netip.MustParsePrefix("127.0.0.1/32")})}
}

func (b *board) trySync() (engine.SyncProgress, op.GitHubConnection) {
	b.T.Helper()
	progress, err := b.syncer.Sync(b.T.Context(), b.workflowID)
	require.NoError(b.T, err)
	return progress, b.Admin.Do(op.GitHubConnectionsGet, dev)
}

func (b *board) sync() op.GitHubConnection {
	b.T.Helper()
	_, connection := b.trySync()
	require.Equal(b.T, op.GitHubConnected, connection.State, op.Value(connection.Problem))
	return connection
}

func (b *board) tasks() int { return b.Scalar[int](`SELECT count(*) FROM tasks`) }

func (b *board) taskOf(issue int) op.Task {
	b.T.Helper()
	id := b.Scalar[int64](`SELECT id FROM tasks WHERE external_id = $1`, fmt.Sprint(b.settings.Home(), "/issues/", issue))
	return b.Task(op.Task{ID: id})
}

func (b *board) link(task op.Task) op.GitHubLink {
	return b.Admin.Do(op.TasksGitHub, testkit.TaskRef(task))
}

func (b *board) briefing(task op.Task) string {
	return b.Admin.Do(op.TasksBriefing, op.BriefingQuery{TaskRef: testkit.TaskRef(task)}).Text
}

// work has the crew's next lease run the script in its checkout and save, and gives the commit.
func (b *board) work(script string) string {
	b.T.Helper()
	ctx, worker := b.T.Context(), b.Start(b.crew.ID)
	git := client.New(b.server, worker.Token)
	w := workspace.Workspace{
		Checkout: worker.Do(op.LeaseCheckout, op.CheckoutRequest{}), Dir: b.T.TempDir(), Env: gittest.Env(), Author: "crew", Message: "Save",
	}
	require.NoError(b.T, w.Create(ctx, func(path string) error {
		file, err := os.Create(path)
		require.NoError(b.T, err)
		defer file.Close()
		return git.History(ctx, file)
	}))
	gittest.Sh(b.T, w.Dir, script)
	save, err := w.Snapshot(ctx)
	require.NoError(b.T, err)
	pack, err := w.Pack(ctx, save.Commit)
	require.NoError(b.T, err)
	require.NoError(b.T, git.Keep(ctx, save.Commit, pack))
	saved, err := git.Save(ctx, save)
	require.NoError(b.T, err)
	worker.Succeed()
	return saved.Commit
}

// begin imports a new issue, which is number 1.
func (b *board) begin() op.Task {
	b.T.Helper()
	issue := b.hub.Open(maintainer, "Fix the footer", "It is upside down.", "agent")
	b.sync()
	return b.taskOf(issue)
}

// pull is the number of the pull request that propose leads to.
const pull = 2

// propose takes a new issue as far as its pull request.
func (b *board) propose() (task op.Task, commit string) {
	b.T.Helper()
	task, commit = b.begin(), b.work("echo one > footer")
	b.sync()
	require.Equal(b.T, []int{pull}, b.hub.Pulls())
	return b.Task(task), commit
}
