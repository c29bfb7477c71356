package worker

import (
	"context"
	"encoding/json"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/worker/classifier/classifiertest"
)

func TestHooksSurroundTheWorkAndTheLogEndsBeforeTheReport(t *testing.T) {
	lease := runner(t, "echo one; echo two >&2; echo three > /dev/stdout; cat", op.Hooks{Up: "echo up", Down: "echo down"})
	lease.server.intercept = func(name string) *op.Error {
		if name == op.LeaseComplete.Name {
			assert.True(t, lease.chunks[len(lease.chunks)-1].Final)
		}
		return nil
	}
	lease.supervise()
	lease.requireSuccess()
	assert.Equal(t, "up\none\ntwo\nthree\ndown\n", lease.log())
}

func TestAFailureSaysHowAndWhy(t *testing.T) {
	for name, c := range map[string]struct {
		command string
		hooks   op.Hooks
		reason  string
	}{
		"status":       {"echo first; echo 'no  such\tfile' >&2; echo; echo ----; exit 3", op.Hooks{}, "the command exited with status 3: no such file"},
		"silence":      {"exit 1", op.Hooks{Up: "echo fine"}, "the command exited with status 1"},
		"signal":       {"kill -9 $$", op.Hooks{}, "the command was ended by signal 9 (SIGKILL)"},
		"own group":    {"kill 0; sleep 100", op.Hooks{}, "the command was ended by signal 15 (SIGTERM)"},
		"colour":       {`printf '10%%\r\033[31mbroke\033[0m'; exit 1`, op.Hooks{}, "the command exited with status 1: broke"},
		"NUL, bad UTF": {`printf 'a\000b\377c'; exit 1`, op.Hooks{}, "the command exited with status 1: a b\uFFFDc"},
		"long line":    {"printf '%0900d' 0; exit 1", op.Hooks{}, "the command exited with status 1: " + strings.Repeat("0", 300) + "…"},
		"run hook":     {"echo unused", op.Hooks{Run: "echo mine; false"}, "the run hook exited with status 1: mine"},
		"up hook":      {"echo unused", op.Hooks{Up: "sleep 100 & echo no database; exit 2"}, "the up hook exited with status 2: no database"},
	} {
		t.Run(name, func(t *testing.T) {
			c.hooks.Down = "echo down ran"
			lease := runner(t, c.command, c.hooks)
			lease.supervise()
			lease.requireFailure(c.reason)
			assert.Contains(t, lease.log(), "down ran")
			assert.NotContains(t, lease.log(), "unused")
		})
	}
}

func TestADownHookThatFailsOrHangsDoesNotChangeTheOutcome(t *testing.T) {
	for note, c := range map[string]struct {
		down  string
		limit time.Duration
	}{
		"exited with status 4": {"exit 4", patience},
		"was stopped after 2s": {"trap '' TERM; sleep 100", 2 * time.Second},
	} {
		t.Run(note, func(t *testing.T) {
			lease := runner(t, "true", op.Hooks{Down: c.down})
			limited := quick
			limited.down = c.limit
			lease.start(t.Context(), limited)()
			lease.requireSuccess()
			assert.Contains(t, lease.log(), "[cadence] the down hook "+note)
		})
	}
}

func TestDownRunsAfterWorkThatRemovedItsOwnDirectory(t *testing.T) {
	lease := runner(t, `rm -r "${CADENCE_PAYLOAD_FILE%/payload.json}"`, op.Hooks{Down: "echo down ran"})
	lease.supervise()
	lease.requireSuccess()
	assert.Equal(t, "down ran\n", lease.log())
}

func TestARefusedClaimRunsNothing(t *testing.T) {
	lease := runner(t, `touch "$S/ran"`, op.Hooks{Up: `touch "$S/ran"`, Down: `touch "$S/ran"`})
	lease.over = op.CodeTaskOnHold
	lease.supervise()
	assert.NoFileExists(t, filepath.Join(lease.server.scratch, "ran"))
	assert.Empty(t, lease.chunks)
}

func TestALeaseThatIsOverStopsTheWorkAndKeepsItsLog(t *testing.T) {
	for _, code := range []string{op.CodeLeaseEnded, op.CodeLeaseDeferred} {
		t.Run(code, func(t *testing.T) {
			lease := runner(t, "echo began; sleep 100", op.Hooks{Down: "echo down ran"})
			wait := lease.start(t.Context(), quick)
			lease.awaitLog("began")
			lease.server.with(func() {
				lease.over = code
				lease.server.intercept = func(name string) *op.Error {
					assert.NotEqual(t, op.LeaseComplete.Name, name)
					return nil
				}
			})
			wait()
			assert.Contains(t, lease.log(), "down ran")
			assert.True(t, lease.chunks[len(lease.chunks)-1].Final)
		})
	}
}

func TestHeartbeatsCoverASlowUpASlowWindDownAndDown(t *testing.T) {
	windDown := `trap 'echo winding; ` + gate("wound") + `exit 0' TERM; echo working; while :; do sleep 0.02; done`
	lease := runner(t, windDown, op.Hooks{Up: gate("up"), Down: "echo leaving; " + gate("down")})
	slow := quick
	slow.term = patience
	wait := lease.start(t.Context(), slow)
	lease.awaitBeats(5)
	lease.server.open("up")
	lease.awaitLog("working")
	lease.tell(op.ControlCancel)
	lease.awaitLog("winding")
	lease.awaitBeats(5)
	lease.server.open("wound")
	lease.awaitLog("leaving")
	lease.awaitBeats(5)
	lease.server.open("down")
	wait()
	lease.requireFailure(errCancelled.Error())
}

func TestExpireIsWrittenToTheControlFileAndKillsNothing(t *testing.T) {
	lease := runner(t, `echo "[$(cat "$CADENCE_CONTROL_FILE")]"
		until [ "$(cat "$CADENCE_CONTROL_FILE")" = expire ]; do sleep 0.02; done; echo heard; `+gate("end"), op.Hooks{})
	wait := lease.start(t.Context(), quick)
	lease.awaitLog("[]")
	lease.tell(op.ControlExpire)
	lease.awaitLog("heard")
	lease.awaitBeats(3)
	lease.server.open("end")
	wait()
	lease.requireSuccess()
}

func TestAShortLeaseHearsExpireAtOnce(t *testing.T) {
	lease := runner(t, `until [ -s "$CADENCE_CONTROL_FILE" ]; do sleep 0.02; done`, op.Hooks{})
	lease.payload.HeartbeatIntervalSeconds, lease.control = 3600, op.ControlExpire
	lease.supervise()
	lease.requireSuccess()
}

func TestAnOutageNeitherBlocksTheWorkNorLosesItsLogOrResult(t *testing.T) {
	lease := runner(t, "echo before; "+gate("go")+`seq 300000; echo done > "$S/done"`, op.Hooks{})
	m := lease.server
	hasty := quick
	hasty.flush = 10 * time.Millisecond
	wait := lease.start(t.Context(), hasty)
	lease.awaitLog("before")
	reports := 0
	m.with(func() {
		m.intercept = func(name string) *op.Error {
			if name == op.LeaseComplete.Name {
				reports++
			}
			return op.Refuse(http.StatusServiceUnavailable, op.CodeUnavailable, "restarting")
		}
	})
	m.open("go")
	m.read("done")
	m.await("the report to be tried again", func() (again bool) {
		m.with(func() { again = reports > 1 })
		return again
	})
	m.with(func() { m.intercept, m.dropReplies = nil, 3 })
	wait()
	lease.requireSuccess()
	assert.Equal(t, 300001, strings.Count(lease.log(), "\n"))
	assert.True(t, strings.HasSuffix(lease.log(), "\n299999\n300000\n"))
}

func TestAnInterruptedWorkerGivesUpOnAServerThatIsDown(t *testing.T) {
	lease := runner(t, "true", op.Hooks{})
	ctx, interrupt := context.WithCancel(t.Context())
	lease.server.intercept = func(name string) *op.Error {
		if name != op.LeaseComplete.Name {
			return nil
		}
		interrupt()
		return op.Refuse(http.StatusNotFound, "unexpected_reply", "a proxy's page")
	}
	hasty := quick
	hasty.linger = 50 * time.Millisecond
	err := supervise(ctx, Lease{URL: lease.server.url, Token: lease.token(), ID: 1}, hasty)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestAResultThatTheServerRefusesStillEndsTheLease(t *testing.T) {
	lease := runner(t, "true", op.Hooks{})
	lease.server.intercept = func(name string) *op.Error {
		if name != op.LeaseComplete.Name {
			return nil
		}
		lease.server.intercept = nil
		return op.Invalid("details", "details is too long")
	}
	lease.supervise()
	lease.requireFailure("the server refused the work's result: details is too long")
}

func TestSecretsAreInNeitherTheLogNorTheReason(t *testing.T) {
	lease := runner(t, `echo "$KEY $PLAIN"; printf hunter2-; sleep 0.3; echo hunter2; echo "$PEM" >&2
		printf 'token %s hunter2-\033[1mhunter2' "$CADENCE_TOKEN" | cut -c1-31; printf 'hunter2-\033[1mhunter2'; exit 1`, op.Hooks{})
	lease.payload.Env["KEY"], lease.payload.Env["PEM"] = "hunter2-hunter2", "first-line-of-key\nsecond-line-of-key"
	lease.payload.Env["PLAIN"], lease.payload.Secrets = "not-a-secret", []string{"KEY", "PEM"}
	lease.supervise()
	lease.requireFailure("the command exited with status 1: [REDACTED]")
	assert.Contains(t, lease.log(), "[REDACTED] not-a-secret\n[REDACTED]\n[REDACTED]\ntoken [REDACTED]")
	assert.NotContains(t, lease.log(), "hunter2-hunter2")
}

func TestTheLongestTextsReachTheWorkAsText(t *testing.T) {
	padding := "# " + strings.Repeat("x", 1<<20-100) + "\n"
	lease := runner(t, padding+`cp -p "$CADENCE_PAYLOAD_FILE" "$S/payload"`, op.Hooks{Up: padding, Down: padding})
	description := strings.Repeat(`$(exit 1) "'`+"`\n", 1<<20/14)
	lease.payload.Task.Description = &description
	lease.supervise()
	lease.requireSuccess()

	path := filepath.Join(lease.server.scratch, "payload")
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	var payload op.Payload
	require.NoError(t, json.Unmarshal(content, &payload))
	assert.Equal(t, description, *payload.Task.Description)
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
}

func TestAnEnvironmentThatIsTooLargeSaysSo(t *testing.T) {
	lease := runner(t, "true", op.Hooks{})
	lease.payload.Env["HUGE"] = strings.Repeat("x", 8<<20)
	lease.supervise()
	assert.Contains(t, lease.reported().Reason, "the version's env is larger than the system allows")
}

func TestDebugNarratesTheSupervisor(t *testing.T) {
	lease := runner(t, "true", op.Hooks{})
	lease.payload.Debug = true
	lease.supervise()
	assert.Contains(t, lease.log(), "[cadence] starting the command\n")
	assert.Contains(t, lease.log(), "[cadence] the command exited with status 0 after ")
}

func TestAnAgentWhoseCLIIsMissingFailsAndSaysWhy(t *testing.T) {
	lease := runner(t, "", op.Hooks{})
	lease.payload.Version.Kind = op.Agent
	lease.payload.Env = map[string]string{"AGENT_CLI": "claude", "PATH": t.TempDir()}
	lease.supervise()
	assert.Contains(t, lease.reported().Reason, "Claude Code is not installed")
}

func TestAClassifierReportsItsAnswersAsDetails(t *testing.T) {
	lease := runner(t, "", op.Hooks{})
	provider := classifiertest.New(t, classifiertest.Answer(`{"spam": true}`))
	lease.payload.Version.Kind, lease.payload.Env = op.Classifier, provider.Env()
	lease.payload.Questions = []json.RawMessage{[]byte(`{"key": "spam", "type": "yes_no", "question": "Is it spam?"}`)}
	lease.payload.Attachments, lease.server.attachment = []op.PayloadAttachment{{ID: 4, Name: "mail"}}, []byte("Buy now")
	lease.supervise()
	lease.requireSuccess()
	assert.JSONEq(t, `{"spam": true}`, string(lease.reported().Details))
	assert.Contains(t, provider.Requests()[0].Parts[1].Text, "Buy now")
}

func TestAMemoryKillInAContainerSaysSo(t *testing.T) {
	m := newMock(t)
	defer func(kernels fs.FS) { cgroups = kernels }(cgroups)
	cgroups = os.DirFS(m.scratch)
	for _, c := range []struct {
		runtime       op.Runtime
		kills, prefix string
	}{
		{op.RuntimeContainer, "1", "out of memory (raise the version's size.memory): "},
		{op.RuntimeContainer, "1", ""},
		{op.RuntimeExternal, "2", ""},
	} {
		lease := m.add(`echo oom_kill `+c.kills+` > "$S/memory.events"; exit 137`, op.Hooks{})
		lease.payload.Lease.Runtime = c.runtime
		lease.supervise()
		lease.requireFailure(c.prefix + "the command exited with status 137")
	}
}

func TestMemoryKillsAreReadFromEitherCgroupVersion(t *testing.T) {
	assert.Equal(t, 2, oomKills(fstest.MapFS{"memory.events": {Data: []byte("max 9\noom 3\noom_kill 2\noom_group_kill 0\n")}}))
	assert.Equal(t, 1, oomKills(fstest.MapFS{"memory/memory.oom_control": {Data: []byte("oom_kill_disable 0\nunder_oom 0\noom_kill 1\n")}}))
	assert.Zero(t, oomKills(fstest.MapFS{}))
}
