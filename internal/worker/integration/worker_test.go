// Package integration runs the worker, with the real CLI, against the real API and Postgres.
package integration

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api"
	"cadence/api/op"
	"cadence/internal/cli"
	"cadence/internal/engine"
	"cadence/internal/testkit"
	"cadence/internal/worker"
	"cadence/internal/worker/classifier/classifiertest"
)

const patience = time.Minute

// TestMain makes this binary the `cadence` on the work's PATH.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "cadence" {
		os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

// board is a task at a stage that one external pool staffs.
type board struct {
	*testkit.Kit
	url  string
	pool op.Pool
	task op.Task
}

func newBoard(t *testing.T) *board {
	t.Parallel()
	kit := testkit.New(t, func(c *engine.Config) { c.HeartbeatTimeout = 800 * time.Millisecond })
	server := httptest.NewServer(api.New(api.Config{Pipeline: kit.Pipeline}))
	t.Cleanup(server.Close)
	kit.Check("ok")
	return &board{Kit: kit, url: server.URL}
}

func (b *board) staff(version op.WorkerVersion, env []op.EnvVar, adjust ...func(*op.PoolCreate)) {
	b.RewriteSpec(version, func(spec *op.VersionSpec) { spec.Env = env })
	b.pool = b.Pool("pool", append(adjust, testkit.Pinning(version))...)
	b.Assign(op.ID(b.Workflow("flow", "work").Stages[0].ID), b.pool.ID)
	b.task = b.NewTask("flow")
}

// runner staffs the stage with a command, which has the credential $KEY.
func runner(t *testing.T, command string, adjust ...func(*op.PoolCreate)) *board {
	b := newBoard(t)
	b.staff(b.Runner("runner", func(v *op.VersionFields) {
		v.Command, v.Hooks = op.Set(command), &op.Hooks{Down: "echo down ran"}
	}), []op.EnvVar{b.credential("KEY", "hunter2-hunter2")}, adjust...)
	return b
}

func (b *board) credential(name, value string) op.EnvVar {
	b.Admin.Do(op.CredentialsCreate, op.CredentialCreate{Name: name, Value: value})
	return op.EnvVar{Name: name, Source: op.EnvCredential, Credential: name}
}

// work starts a worker for one lease, and returns a function that waits and gives that lease.
func (b *board) work(ctx context.Context) func() op.Lease {
	pool := worker.Pool{
		URL: b.url, Token: b.PoolToken(b.pool.ID).Token, Space: b.Space,
		Logger: slog.New(slog.NewTextHandler(b.T.Output(), nil)),
		ID:     "pool", Once: true,
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		err = worker.RunPool(ctx, pool)
	}()
	b.T.Cleanup(func() { cancel(); <-done })
	return func() op.Lease {
		<-done
		require.NoError(b.T, err)
		require.NotErrorIs(b.T, ctx.Err(), context.DeadlineExceeded)
		return b.Lease(b.ref().ID)
	}
}

func (b *board) ref() op.LeaseRef { return op.LeaseRef{ID: b.Leases(b.task)[0].ID} }

func (b *board) log() op.LogPage {
	return b.Admin.Do(op.LeasesLogs, op.LogQuery{LeaseRef: b.ref()})
}

func (b *board) awaitLog(text string) {
	for deadline := time.Now().Add(patience); !strings.Contains(b.log().Text, text); time.Sleep(20 * time.Millisecond) {
		require.True(b.T, time.Now().Before(deadline), "the log never said %q", text)
	}
}

func TestWorkSetsACheckThroughTheCLI(t *testing.T) {
	b := runner(t, `echo "$CADENCE_TASK_KEY $KEY $CADENCE_TOKEN"; cadence check-results set --code ok --state passed > /dev/null`)
	assert.Equal(t, op.LeaseSucceeded, b.work(t.Context())().State)
	assert.EqualValues(t, "passed", b.Task(b.task).Checks["ok"])
	assert.Equal(t, b.task.Key+" [REDACTED] [REDACTED]\ndown ran\n", b.log().Text)
	assert.True(t, b.log().Complete)
}

func TestNULAndBadUTF8StillEndTheLease(t *testing.T) {
	b := runner(t, `printf 'a\000b\377 %s\n' "$KEY"; exit 3`)
	lease := b.work(t.Context())()
	assert.Equal(t, op.LeaseFailed, lease.State)
	assert.Equal(t, "the command exited with status 3: a b\uFFFD [REDACTED]", op.Value(lease.Reason))
	assert.Contains(t, b.log().Text, "a\uFFFDb\uFFFD [REDACTED]\n")
	assert.Contains(t, op.Value(b.Task(b.task).Hold).Reason, "exited with status 3")
}

func TestWorkThatSpeaksForItselfIsNotOverridden(t *testing.T) {
	for command, want := range map[string]op.LeaseState{
		"cadence worker complete; exit 1":                       op.LeaseSucceeded,
		"cadence worker complete --outcome failure --reason no": op.LeaseFailed,
		"cadence worker complete; sleep 100":                    op.LeaseSucceeded,
		"cadence worker defer --seconds 600":                    op.LeaseDeferred,
		"cadence worker defer --seconds 600; sleep 100":         op.LeaseDeferred,
	} {
		t.Run(command, func(t *testing.T) {
			b := runner(t, command)
			assert.Equal(t, want, b.work(t.Context())().State)
			assert.Contains(t, b.log().Text, "down ran")
		})
	}
}

func TestAnInterruptEndsTheLeaseAndFreesItsSlot(t *testing.T) {
	b := runner(t, "echo began; sleep 100")
	ctx, interrupt := context.WithCancel(t.Context())
	wait := b.work(ctx)
	b.awaitLog("began")
	b.NewTask("flow")
	require.Nil(t, b.Acquire(b.pool.ID))
	interrupt()
	assert.Equal(t, op.LeaseFailed, wait().State)
	assert.NotNil(t, b.Acquire(b.pool.ID))
}

func TestALeaseInItsExpireWindowCanBePausedResumedAndCancelled(t *testing.T) {
	b := runner(t, `until [ -s "$CADENCE_CONTROL_FILE" ]; do sleep 0.02; done; cat "$CADENCE_CONTROL_FILE"; echo; sleep 100`,
		func(p *op.PoolCreate) { p.MaxLifetimeSeconds = op.Set[int32](100) })
	wait := b.work(t.Context())
	b.awaitLog("expire")
	b.Admin.Do(op.LeasesPause, b.ref())
	b.awaitLog("paused")
	b.Admin.Do(op.LeasesResume, b.ref())
	b.awaitLog("resumed")
	b.Admin.Do(op.LeasesCancel, op.LeaseCancel{LeaseRef: b.ref()})
	assert.Equal(t, op.LeaseCancelled, wait().State)
	assert.Contains(t, b.log().Text, "down ran")
}

func TestWorkStopsAtTheCapAndTheLeaseEndsKilled(t *testing.T) {
	b := runner(t, "sleep 100", func(p *op.PoolCreate) { p.MaxLifetimeSeconds = op.Set[int32](3) })
	b.Engine.HeartbeatTimeout = time.Minute // Else a late beat would make the sweep find it lost.
	b.work(t.Context())()
	b.Sweep()
	assert.Equal(t, op.LeaseKilled, b.Lease(b.ref().ID).State)
}

func TestAClassifiersVerdictReachesTheTask(t *testing.T) {
	b := newBoard(t)
	provider := classifiertest.New(t, classifiertest.Answer(`{"verdict": "spam"}`))
	env := []op.EnvVar{
		{Name: "CLASSIFIER_URL", Source: op.EnvLiteral, Value: provider.URL},
		{Name: "CLASSIFIER_MODEL", Source: op.EnvLiteral, Value: classifiertest.Model},
		b.credential("CLASSIFIER_API_KEY", classifiertest.Key),
	}
	b.staff(b.Classifier("triage", func(v *op.VersionFields) {
		v.Input = &op.ClassifierInput{
			Attachments: []op.AttachmentName{{Name: "message.eml"}},
			Questions:   []json.RawMessage{[]byte(`{"key": "verdict", "type": "choice", "question": "Spam?", "choices": ["spam", "ham"]}`)},
		}
		v.Output = &op.ClassifierOutput{
			Properties: map[string]string{"triage_verdict": "{{ result.verdict }}"},
			Checks:     map[string]string{"ok": "{% if result.verdict == 'spam' %}failed{% else %}passed{% endif %}"},
		}
	}), env)
	b.Admin.Do(op.AttachmentsCreate, op.AttachmentCreate{OfTask: testkit.OfTask(b.task), Name: "message.eml", Content: []byte("Buy now")})

	lease := b.work(t.Context())()
	require.Equal(t, op.LeaseSucceeded, lease.State, op.Value(lease.Reason))
	task := b.Task(b.task)
	assert.Equal(t, "spam", task.Properties["triage_verdict"])
	assert.EqualValues(t, "failed", task.Checks["ok"])
	assert.Contains(t, provider.Requests()[0].Parts[1].Text, "Buy now")
}

func TestAPoolThatCannotBeWorkedIsFatal(t *testing.T) {
	b := newBoard(t)
	b.Pool("boxed", testkit.InContainers)
	for id, want := range map[op.Ref]string{"absent": "not found", "boxed": "container"} {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		err := worker.RunPool(ctx, worker.Pool{URL: b.url, Token: b.Admin.Token, Space: b.Space, ID: id})
		cancel()
		assert.ErrorContains(t, err, want)
	}
}
