package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/db/dbtest"
	"cadence/e2e/rig"
	"cadence/internal/keyring"
	"cadence/internal/testkit"
	"cadence/workflows/temporaltest"
)

// replicas returns what prepares one more server, with an empty data directory, on one database and one Temporal.
func replicas(t *testing.T, settings []string) func(keys string) *rig.Server {
	idle.enter(t)
	settings = append([]string{"CADENCE_DATABASE_URL=" + dbtest.New(t), "CADENCE_TEMPORAL_ADDRESS=" + temporaltest.Start(t)}, settings...)
	return func(keys string) *rig.Server {
		return rig.Own(t, append(slices.Clone(settings), "CADENCE_ENCRYPTION_KEYS="+keys)...)
	}
}

func through(server *rig.Server, s rig.Space) rig.Space {
	return rig.Space{Kit: testkit.Remote(s.T, server.URL, server.Token(), s.Space)}
}

// woken starts a long poll, then acts, and returns the poll's reply, which must come before its wait is over.
func woken[Out any](t *testing.T, poll func(waitSeconds int32) (Out, error), act func()) Out {
	t.Helper()
	const wait = 60 * time.Second
	var reply Out
	ended := make(chan error, 1)
	go func() {
		var err error
		reply, err = poll(int32(wait.Seconds()))
		ended <- err
	}()
	time.Sleep(300 * time.Millisecond) // For the poll to arrive.
	act()
	select {
	case err := <-ended:
		require.NoError(t, err)
	case <-time.After(wait / 2):
		require.FailNow(t, "the long poll was not woken")
	}
	return reply
}

// followLog returns the text that ends a wait at the end of a lease's log.
func followLog(t *testing.T, s rig.Space, lease op.Lease, act func()) string {
	t.Helper()
	query := op.LogQuery{ID: lease.ID}
	query.Cursor = s.Admin.Do(op.LeasesLogs, query).Position
	return woken(t, func(wait int32) (op.LogPage, error) {
		query.WaitSeconds = wait
		return s.Admin.Try(op.LeasesLogs, query)
	}, act).Text
}

func boardChanges(t *testing.T, s rig.Space, act func()) bool {
	t.Helper()
	query := op.ChangesQuery{Spaces: []string{s.Space}}
	query.Cursor = s.Admin.Do(op.ChangesWait, query).Cursor
	return woken(t, func(wait int32) (op.Changes, error) {
		query.WaitSeconds = wait
		return s.Admin.Try(op.ChangesWait, query)
	}, act).Changed
}

func TestTwoServersShareADatabaseAndATemporal(t *testing.T) {
	replica, key := replicas(t, quickSweeps), keyring.Generate()
	first, second := replica(key), replica(key)
	require.NoError(t, first.Start())
	require.NoError(t, second.Start())
	assert.NoDirExists(t, filepath.Join(first.DataDir, "postgres"))
	assert.NoFileExists(t, filepath.Join(first.DataDir, "encryption-keys"))
	one := first.NewSpace(t)
	two := through(second, one)

	one.Workflow("quiet", "open")
	assert.True(t, boardChanges(t, one, func() { two.NewTask("quiet") }))
	assert.True(t, boardChanges(t, two, func() { one.NewTask("quiet") }))

	two.Credential("key", "open-sesame")
	pool := staffed(one, one.Runner("runner", func(v *op.VersionFields) {
		v.Env = &[]op.EnvVar{{Name: "KEY", Source: op.EnvCredential, Credential: "key"}}
	}))
	task := one.NewTask("dev")
	worker := one.Start(pool.ID)
	assert.Equal(t, "open-sesame", worker.Do(op.LeaseClaim, op.LeaseRef{}).Env["KEY"])
	moved, ref := testkit.Remote(t, second.URL, worker.Token, one.Space).Admin, op.LeaseRef{ID: worker.Lease.ID}
	assert.Equal(t, "through the first\n", followLog(t, two, worker.Lease, func() {
		worker.Do(op.LeaseLog, op.LogChunk{Text: "through the first\n"})
	}))
	assert.NotContains(t, followLog(t, one, worker.Lease, func() {
		moved.Do(op.LeaseLog, op.LogChunk{LeaseRef: ref, Seq: 1, Text: "open-sesame\n"})
	}), "sesame", "each masks what the other handed out")

	first.Kill()
	assert.True(t, boardChanges(t, two, func() { moved.Do(op.LeaseComplete, op.Report{LeaseRef: ref}) }))
	assert.Equal(t, "done", two.Task(task).Stage.Key)
	awaitWorkflowClosed(t, second, worker.Lease)
}

func TestReplicasAgreeOnTheKeyAndTheAdminToken(t *testing.T) {
	replica := replicas(t, quick)
	first := replica("")
	require.NoError(t, first.Start())
	s, token := first.NewSpace(t), first.Token()
	file, err := os.ReadFile(filepath.Join(first.DataDir, "encryption-keys"))
	require.NoError(t, err)
	original, next := string(file), keyring.Generate()

	assert.ErrorContains(t, replica("").Start(), "set CADENCE_ENCRYPTION_KEYS as on the other servers", "even before there is a secret")
	assert.ErrorContains(t, replica(next).Start(), "another server is using it")
	s.LLMToken("a-made-up-key")
	require.NoError(t, first.Interrupt())

	visit := func(keys string) (adminToken, state string) {
		server := replica(keys)
		require.NoError(t, server.Start())
		defer func() { require.NoError(t, server.Interrupt()) }()
		return server.Token(), through(server, s).CLI("llm-tokens", "list", "--provider-id", "anthropic", "--field", "items.state")
	}
	for _, rotating := range []string{next + "," + original, next} {
		adminToken, state := visit(rotating)
		assert.Equal(t, token, adminToken)
		assert.Equal(t, "usable\n", state)
	}
	_, state := visit(keyring.Generate())
	assert.Equal(t, "unreadable\n", state, "the key is lost")
	_, state = visit(next)
	assert.Equal(t, "usable\n", state, "it is found again")
}
