package rig

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/testkit"
)

// Patience is how long a test waits for what should happen at once. It is long for busy machines.
const Patience = 2 * time.Minute

// Own starts a server for one test, which may then stop and start it.
func Own(t testing.TB, env ...string) *Server {
	t.Helper()
	server, err := NewServer(env...)
	require.NoError(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(server.Log())
		}
		assert.NoError(t, server.Remove())
	})
	return server
}

// Space is one test's space on a running server.
type Space struct{ *testkit.Kit }

// NewSpace makes a space that no other test uses.
func (s *Server) NewSpace(t testing.TB) Space {
	t.Helper()
	k := testkit.Remote(t, s.URL, s.Token(), "T"+rand.Text()[:8])
	k.Admin.Do(op.SpacesCreate, op.SpaceCreate{Key: k.Space, Name: "A test's space"})
	return Space{k}
}

// Cmd returns a command of the cadence binary, run by the admin in this space.
func (s Space) Cmd(args ...string) *exec.Cmd {
	cmd := exec.Command(Binary("cadence"), args...) //nolint:noctx // Its test ends it, gently.
	cmd.Env = Environ("CADENCE_URL="+s.URL, "CADENCE_TOKEN="+s.Admin.Token, "CADENCE_SPACE="+s.Space, "XDG_CONFIG_HOME="+s.T.TempDir())
	return cmd
}

// CLI runs the cadence binary, which must succeed, and returns what it printed.
func (s Space) CLI(args ...string) string {
	s.T.Helper()
	var stderr bytes.Buffer
	cmd := s.Cmd(args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	require.NoError(s.T, err, "cadence %v: %s", args, &stderr)
	return string(stdout)
}

// Work runs `cadence worker run` for an external pool until the test ends.
func (s Space) Work(poolID int64, args ...string) *exec.Cmd {
	s.T.Helper()
	cmd := s.Cmd(append([]string{"worker", "run", "--pool", fmt.Sprint(poolID)}, args...)...)
	cmd.Stdout, cmd.Stderr = s.T.Output(), s.T.Output()
	cmd.WaitDelay = time.Second
	require.NoError(s.T, cmd.Start())
	s.T.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
	})
	return cmd
}

// Await polls until done says so of what read gives, and returns that.
func Await[T any](t testing.TB, what string, read func() T, done func(T) bool) T {
	t.Helper()
	for deadline := time.Now().Add(Patience); ; time.Sleep(50 * time.Millisecond) {
		value := read()
		if done(value) {
			return value
		}
		if time.Now().After(deadline) {
			shown, _ := op.Marshal(value)
			require.FailNowf(t, "waited in vain", "for %s; last saw %s", what, shown)
		}
	}
}

// AwaitStage waits until the task is at the stage.
func (s Space) AwaitStage(task op.Task, stageKey string) op.Task {
	s.T.Helper()
	return Await(s.T, "stage "+stageKey, func() op.Task { return s.Task(task) }, func(t op.Task) bool { return t.Stage.Key == stageKey })
}

// AwaitHold waits until the task is held.
func (s Space) AwaitHold(task op.Task) op.Hold {
	s.T.Helper()
	return *Await(s.T, "a hold", func() op.Task { return s.Task(task) }, func(t op.Task) bool { return t.Hold != nil }).Hold
}

// AwaitLease waits until the task's nth lease, from zero, is in the state.
func (s Space) AwaitLease(task op.Task, n int, state op.LeaseState) op.Lease {
	s.T.Helper()
	return Await(s.T, fmt.Sprintf("lease number %d to be %s", n, state),
		func() []op.Lease { return s.Leases(task) },
		func(leases []op.Lease) bool { return len(leases) > n && leases[n].State == state })[n]
}

// AwaitClaim waits until the task's nth lease has been claimed. A poll can miss that a short lease is running.
func (s Space) AwaitClaim(task op.Task, n int) {
	s.T.Helper()
	Await(s.T, fmt.Sprintf("lease number %d to be claimed", n),
		func() []op.Lease { return s.Leases(task) },
		func(leases []op.Lease) bool { return len(leases) > n && leases[n].ClaimedAt != nil })
}

// AwaitLog waits until the lease's log has the text, and returns the log.
func (s Space) AwaitLog(leaseID int64, text string) string {
	s.T.Helper()
	return Await(s.T, "a log with "+text, func() string {
		return s.Admin.Do(op.LeasesLogs, op.LogQuery{ID: leaseID}).Text
	}, func(log string) bool { return bytes.Contains([]byte(log), []byte(text)) })
}
