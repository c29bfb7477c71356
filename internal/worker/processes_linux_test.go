package worker

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
)

// stubborn starts two children that ignore TERM and hold the output open: one in the work's
// process group, and an orphan in a session of its own.
const stubborn = `
	sh -c 'trap "" TERM HUP; echo $$ > "$S/child"; exec sleep 100' &
	(setsid sh -c 'trap "" TERM HUP; echo $$ > "$S/daemon"; exec sleep 100' &)
	until [ -s "$S/child" ] && [ -s "$S/daemon" ]; do sleep 0.02; done
	echo started
`

func (m *mockServer) stubbornAre(state string) bool {
	return m.state("child") == state && m.state("daemon") == state
}

func TestChildrenThatIgnoreTermAreGoneAfter(t *testing.T) {
	const checkInDown = `kill -0 $(cat "$S/child") || kill -0 $(cat "$S/daemon") || echo gone before down`
	run := func(name, rest string, end func(*testing.T, *mockLease)) {
		t.Run(name, func(t *testing.T) {
			lease := runner(t, stubborn+rest, op.Hooks{Down: checkInDown})
			end(t, lease)
			assert.True(t, lease.server.stubbornAre(""))
			assert.Contains(t, lease.log(), "gone before down")
		})
	}
	run("completion", "", func(_ *testing.T, lease *mockLease) {
		lease.supervise()
		lease.requireSuccess()
	})
	run("cancel", "trap '' TERM; wait", func(t *testing.T, lease *mockLease) {
		wait := lease.start(t.Context(), quick)
		lease.awaitLog("started")
		lease.tell(op.ControlCancel)
		wait()
		lease.requireFailure(errCancelled.Error())
	})
	run("an interrupt while paused", "wait", func(t *testing.T, lease *mockLease) {
		ctx, interrupt := context.WithCancel(t.Context())
		wait := lease.start(ctx, quick)
		lease.awaitLog("started")
		lease.tell(op.ControlPause)
		lease.awaitLog("paused")
		interrupt()
		wait()
		lease.requireFailure(errInterrupted.Error())
	})
	run("the cap, with no heartbeat answered", "wait", func(t *testing.T, lease *mockLease) {
		lease.payload.RemainingSeconds = 4
		lease.server.intercept = func(name string) *op.Error {
			if name == op.LeaseHeartbeat.Name {
				return op.Refuse(http.StatusServiceUnavailable, op.CodeUnavailable, "down")
			}
			return nil
		}
		lease.supervise()
		assert.Nil(t, lease.reported(), "a failure would beat the server's killed")
	})
}

func TestWhatUpStartsLivesUntilDownHasRun(t *testing.T) {
	const check = `kill -0 $(cat "$S/child" "$S/daemon") && echo alive`
	lease := runner(t, check+"; echo working; sleep 100", op.Hooks{Up: stubborn, Down: check})
	wait := lease.start(t.Context(), quick)
	lease.awaitLog("working")
	lease.tell(op.ControlCancel)
	wait()
	assert.Equal(t, 2, strings.Count(lease.log(), "alive"))
	assert.True(t, lease.server.stubbornAre(""))
}

func TestPauseAndResumeWorkEvenBehindExpire(t *testing.T) {
	lease := runner(t, stubborn+gate("end"), op.Hooks{})
	m := lease.server
	wait := lease.start(t.Context(), quick)
	lease.awaitLog("started")
	for _, step := range []struct {
		control op.Control
		lease   op.LeaseState
		process string
	}{
		{op.ControlPause, op.LeasePaused, "T"},
		{op.ControlContinue, op.LeaseRunning, "S"},
		{op.ControlPause, op.LeasePaused, "T"},
		{op.ControlExpire, op.LeasePaused, "T"},
		{op.ControlExpire, op.LeaseRunning, "S"},
		{op.ControlExpire, op.LeasePaused, "T"},
		{op.ControlExpire, op.LeaseRunning, "S"},
	} {
		m.with(func() { lease.control, lease.payload.Lease.State = step.control, step.lease })
		lease.awaitBeats(2)
		m.await("state "+step.process, func() bool { return m.stubbornAre(step.process) })
	}
	m.open("end")
	wait()
	lease.requireSuccess()
}

func TestWorkThatKillsItsKeeperFailsAndIsGone(t *testing.T) {
	lease := runner(t, `echo $$ > "$S/shell"; kill -STOP $$; kill -9 $PPID; exec sleep 100`, op.Hooks{})
	m := lease.server
	wait := lease.start(t.Context(), quick)
	// The keeper passes on a resume only once it has told the supervisor of the shell.
	m.await("the shell to stop", func() bool { return m.state("shell") == "T" })
	lease.tell(op.ControlPause)
	lease.awaitLog("paused")
	lease.tell(op.ControlContinue)
	wait()
	lease.requireFailure("the command was ended by signal 9 (SIGKILL)")
	m.await("the shell to end", func() bool { return slices.Contains([]string{"", "Z"}, m.state("shell")) })
}

func TestTheWorkDoesNotOutliveAKilledSupervisorNorItsFilesTheNextStart(t *testing.T) {
	lease := runner(t, stubborn+"wait", op.Hooks{})
	m := lease.server
	cmd := m.cadence("--pool", "p", "--once")
	require.NoError(t, cmd.Start())
	lease.awaitLog("started")
	lease.tell(op.ControlPause)
	m.await("the pause", func() bool { return m.stubbornAre("T") })

	// A second worker leaves the first one's directory alone while it is in use.
	m.add("true", op.Hooks{})
	require.NoError(t, m.cadence("--pool", "p", "--once").Run())
	require.NotEmpty(t, m.leftovers())

	require.NoError(t, cmd.Process.Kill())
	require.Error(t, cmd.Wait())
	m.await("the work to end", func() bool { return m.stubbornAre("") })
	m.add("true", op.Hooks{})
	require.NoError(t, m.cadence("--pool", "p", "--once").Run())
	assert.Empty(t, m.leftovers())
}

func TestAContainerNeedsNoTemporaryDirectoryOrPath(t *testing.T) {
	lease := runner(t, "cadence run --help", op.Hooks{})
	lease.payload.Lease.Runtime = op.RuntimeContainer
	cmd := lease.server.cadence()
	cmd.Env = append(cmd.Env, "TMPDIR="+lease.server.scratch+"/absent", "PATH=", "CADENCE_LEASE_ID=1", "CADENCE_TOKEN="+lease.token())
	require.NoError(t, cmd.Run())
	lease.requireSuccess()
}

func TestAHugeLineTakesBoundedMemory(t *testing.T) {
	lease := runner(t, `head -c 41943040 /dev/zero | tr '\0' x; echo end; `+gate("end"), op.Hooks{})
	lease.payload.HeartbeatIntervalSeconds = 1
	m := lease.server
	cmd := m.cadence("--pool", "p", "--once")
	require.NoError(t, cmd.Start())
	m.await("the whole line", func() (ended bool) {
		m.with(func() {
			ended = len(lease.chunks) > 0 && strings.HasSuffix(lease.chunks[len(lease.chunks)-1].Text, "\n")
		})
		return ended
	})
	assert.Less(t, peakMemory(t, cmd.Process.Pid), 40<<20)
	m.open("end")
	require.NoError(t, cmd.Wait())
	lease.requireSuccess()
	assert.Equal(t, 40<<20, strings.Count(lease.log(), "x"))
}

func peakMemory(t *testing.T, pid int) (bytes int) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	require.NoError(t, err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(peak, &bytes)
	require.NoError(t, err)
	return bytes << 10
}

func TestWorkOfTheSameUserCannotReadTheSupervisorsToken(t *testing.T) {
	lease := runner(t, `set -- $(cat /proc/$PPID/stat); cat /proc/$4/environ; true`, op.Hooks{})
	m := lease.server
	cmd := m.cadence("--pool", "p", "--once")
	if os.Getuid() == 0 { // root can read any process
		const nobody = 65534
		program, err := os.ReadFile(cmd.Path)
		require.NoError(t, err)
		cmd.Path, cmd.Dir = filepath.Join(m.scratch, "cadence"), m.scratch
		// A fork made while the copy is open for writing would keep it from being run.
		syscall.ForkLock.Lock()
		err = os.WriteFile(cmd.Path, program, 0o755)
		syscall.ForkLock.Unlock()
		require.NoError(t, err)
		for _, dir := range []string{filepath.Dir(m.scratch), m.scratch, m.tempDir()} {
			require.NoError(t, os.Chown(dir, nobody, nobody))
		}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	lease.requireSuccess()
	assert.Contains(t, lease.log(), "environ: Permission denied")
	assert.NotContains(t, lease.log(), poolToken)
	assert.Empty(t, m.leftovers())
}
