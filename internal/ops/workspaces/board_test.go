package workspaces_test

import (
	"net/http/httptest"
	"os"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/require"

	"cadence/api"
	"cadence/api/client"
	"cadence/api/op"
	"cadence/internal/gitmirror/gittest"
	"cadence/internal/testkit"
	"cadence/internal/worker/workspace"
)

const branch = "cadence/OPS-1"

// board has the workflow dev on a repository. The pool crew works its stage work, and then a task goes to review.
type board struct {
	*testkit.Kit
	repository gittest.Repository
	crew       op.Pool
	url        string
}

func newBoard(t *testing.T) *board {
	t.Parallel()
	b := &board{Kit: testkit.New(t), repository: gittest.New(t)}
	server := httptest.NewServer(api.New(api.Config{Pipeline: b.Pipeline, Mount: []func(gin.IRouter){api.Git(b.Pipeline)}}))
	t.Cleanup(server.Close)
	b.url, b.crew = server.URL, b.Pool("crew", testkit.Sized(2))
	b.Workflow("dev", "work", "review")
	b.Assign("work", b.crew.ID)
	b.Sentinel("work", op.NoneRequired, "review")
	b.use(op.RepositorySettings{URL: b.repository.Dir})
	return b
}

var dev = op.RepositoryRef{WorkflowID: "dev"}

func (b *board) use(settings op.RepositorySettings) {
	b.Admin.Do(op.RepositoriesSet, op.RepositorySet{RepositoryRef: dev, RepositorySettings: settings})
}

// hand is a worker with a checkout, whose every step the test takes.
type hand struct {
	*testkit.Worker
	workspace.Workspace
	client *client.Client
}

// work starts the pool's next lease, and runs the script in its checkout.
func (b *board) work(pool op.Pool, script string) *hand { return b.checkOut(b.Start(pool.ID), script) }

func (b *board) checkOut(worker *testkit.Worker, script string) *hand {
	h := &hand{
		Worker: worker, client: client.New(b.url, worker.Token),
		Checkout: worker.Do(op.LeaseCheckout, op.CheckoutRequest{}), Dir: b.T.TempDir(), Env: gittest.Env(), Author: "crew", Message: "Save",
	}
	require.Empty(b.T, h.WaitingFor)
	require.NoError(b.T, h.Create(b.T.Context(), func(path string) error {
		file, err := os.Create(path)
		require.NoError(b.T, err)
		defer file.Close()
		return h.client.History(b.T.Context(), file)
	}))
	gittest.Sh(b.T, h.Dir, script)
	return h
}

func (h *hand) checkpoint() op.Save {
	t := h.Kit.T
	save, err := h.Snapshot(t.Context())
	require.NoError(t, err)
	pack, err := h.Pack(t.Context(), save.Commit)
	require.NoError(t, err)
	require.NoError(t, h.client.Keep(t.Context(), save.Commit, pack))
	return save
}

func (h *hand) trySave() (op.Saved, error) { return h.client.Save(h.Kit.T.Context(), h.checkpoint()) }

func (h *hand) save() op.Saved {
	saved, err := h.trySave()
	require.NoError(h.Kit.T, err)
	return saved
}

func (b *board) packsKept() int { return b.Scalar[int](`SELECT count(*) FROM checkout_packs`) }

func (b *board) history(task op.Task) op.BranchHistory {
	return b.Admin.Do(op.TasksBranch, testkit.TaskRef(task))
}
