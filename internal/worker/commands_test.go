package worker

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
)

// dumpEnv is shell text that saves the work's variables for workEnv.
const dumpEnv = `CLI=$(command -v cadence) env > "$S/env.new"; mv "$S/env.new" "$S/env"; `

func (m *mockServer) workEnv() map[string]string {
	env := map[string]string{}
	for line := range strings.SplitSeq(m.read("env"), "\n") {
		name, value, _ := strings.Cut(line, "=")
		env[name] = value
	}
	return env
}

func TestExternalWorkGetsItsOwnTokenFreshDirectoriesAndLittleElse(t *testing.T) {
	lease := runner(t, dumpEnv+`[ -z "$(ls -A . "$HOME" | grep -v :)" ] && cadence run --help && mkdir -p a/b && chmod 0 a/b a`, op.Hooks{})
	m := lease.server
	lease.payload.Env["CADENCE_TOKEN"], lease.payload.Env["LANG"] = "the version's", "C"
	cmd := m.cadence("--pool", "p", "--once", "--pass-env", "WANTED")
	cmd.Env = append(cmd.Env, "WANTED=yes", "CLOUD_KEY=no", "HOME=/home/owner", "XDG_CONFIG_HOME=/home/owner", "LC_TIME=C", "LANG=POSIX", "NO_PROXY=example.com")
	require.NoError(t, cmd.Run())
	lease.requireSuccess()

	env := m.workEnv()
	root := filepath.Dir(env["CADENCE_PAYLOAD_FILE"])
	for _, shells := range []string{"_", "SHLVL", "OLDPWD"} {
		delete(env, shells)
	}
	assert.Equal(t, map[string]string{
		"CADENCE_URL": m.url, "CADENCE_TOKEN": lease.token(), "CADENCE_LEASE_ID": "1", "CADENCE_SPACE": "OPS", "CADENCE_TASK_KEY": "OPS-7",
		"CADENCE_PAYLOAD_FILE": root + "/payload.json", "CADENCE_CONTROL_FILE": root + "/control",
		"HOME": root + "/home", "TMPDIR": root + "/tmp", "PWD": root + "/work",
		"PATH": root + "/bin:" + os.Getenv("PATH"), "CLI": root + "/bin/cadence",
		"S": m.scratch, "WANTED": "yes", "LC_TIME": "C", "LANG": "C", "NO_PROXY": "example.com",
	}, env)
	assert.Empty(t, m.leftovers())
}

func TestContainerWorkKeepsTheImagesEnvironmentAndDirectory(t *testing.T) {
	lease := runner(t, dumpEnv, op.Hooks{})
	m := lease.server
	lease.payload.Lease.Runtime = op.RuntimeContainer
	tokenFile := filepath.Join(m.scratch, "token")
	require.NoError(t, os.WriteFile(tokenFile, []byte(lease.token()+"\n"), 0o600))
	cmd := m.cadence()
	cmd.Dir = m.scratch
	cmd.Env = append(cmd.Env, "CADENCE_TOKEN=", "CADENCE_TOKEN_FILE="+tokenFile, "CADENCE_LEASE_ID=1", "JAVA_HOME=/jdk", "HOME=/app")
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	lease.requireSuccess()
	assert.Subset(t, m.workEnv(), map[string]string{"JAVA_HOME": "/jdk", "HOME": "/app", "PWD": m.scratch, "CADENCE_TOKEN": lease.token()})
	assert.NotContains(t, m.workEnv(), "CADENCE_TOKEN_FILE")
}

func TestInterruptingAPoolWorkerEndsItsLeases(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			hooks := op.Hooks{Down: "echo down ran"}
			first := runner(t, "echo began; sleep 100", hooks)
			leases := []*mockLease{first, first.server.add("echo began; sleep 100", hooks)}
			cmd := first.server.cadence("--pool", "p")
			require.NoError(t, cmd.Start())
			for _, lease := range leases {
				lease.awaitLog("began")
			}
			require.NoError(t, cmd.Process.Signal(signal))
			require.NoError(t, cmd.Wait())
			for _, lease := range leases {
				lease.requireFailure(errInterrupted.Error())
				assert.Contains(t, lease.log(), "down ran")
			}
			assert.Empty(t, first.server.leftovers())
		})
	}
}

func TestAPoolWorkerOutlastsAnOutageAndKeepsToItsConcurrency(t *testing.T) {
	first := runner(t, gate("end"), op.Hooks{})
	m := first.server
	second, third := m.add(gate("end"), op.Hooks{}), m.add("true", op.Hooks{})
	failures := 0
	m.intercept = func(string) *op.Error {
		if failures++; failures > 3 {
			return nil
		}
		return op.Refuse(http.StatusBadGateway, op.CodeUnavailable, "restarting")
	}
	cmd := m.cadence("--pool", "p", "--concurrency", "2")
	require.NoError(t, cmd.Start())
	second.awaitBeats(5)
	m.with(func() { assert.False(t, third.acquired) })
	m.open("end")
	m.await("every lease", func() bool { return first.reported() != nil && second.reported() != nil && third.reported() != nil })
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	require.NoError(t, cmd.Wait())
	third.requireSuccess()
}

func TestBadSettingsAreFatalAndClear(t *testing.T) {
	t.Parallel()
	m := newMock(t)
	for _, c := range []struct{ args, env, want string }{
		{"--pool p", "CADENCE_TOKEN=wrong", "ask pool p for a lease: the token is not known"},
		{"", "CADENCE_TOKEN=wrong CADENCE_LEASE_ID=9", "claim lease 9: the token is not known"},
		{"", "CADENCE_TOKEN_FILE=" + m.scratch + "/absent", "read CADENCE_TOKEN_FILE"},
		{"", "", "name an external pool with --pool"},
		{"--pool p --concurrency -1", "", "must not be negative"},
		{"--pool p --pass-env CADENCE_TOKEN", "", "cannot pass CADENCE_TOKEN"},
		{"--pool p --pass-env A=b", "", "a variable's name"},
	} {
		cmd := m.cadence(strings.Fields(c.args)...)
		cmd.Env = append(cmd.Env, strings.Fields(c.env)...)
		output, err := cmd.CombinedOutput()
		assert.Error(t, err)
		assert.Contains(t, string(output), c.want)
	}
}
