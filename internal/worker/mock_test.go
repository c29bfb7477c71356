package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
)

const (
	poolToken = "pool-token-0123456789"
	patience  = 60 * time.Second
)

var quick = timing{term: 200 * time.Millisecond, down: patience, flush: patience, linger: patience}

// TestMain lets this binary stand in for `cadence`, so that the supervisor can be a real process.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) != "cadence" {
		os.Exit(m.Run())
	}
	root := &cobra.Command{SilenceUsage: true}
	root.AddCommand(Commands(func() (Settings, error) {
		return Settings{URL: os.Getenv("CADENCE_URL"), Token: os.Getenv(envToken), Space: "OPS"}, nil
	})...)
	if root.Execute() != nil {
		os.Exit(1)
	}
}

// mockServer speaks the worker protocol, and misbehaves on request.
type mockServer struct {
	t   *testing.T
	url string
	// scratch is a directory that the work knows as $S.
	scratch string

	mu     sync.Mutex
	leases []*mockLease
	// intercept may answer a call in the server's place.
	intercept func(name string) *op.Error
	// dropReplies hangs up on that many logs and reports after acting on them.
	dropReplies int
	attachment  []byte
}

type mockLease struct {
	server   *mockServer
	payload  op.Payload
	acquired bool
	control  op.Control
	beats    int
	chunks   []op.LogChunk
	report   *op.Report
	// over is the code with which all but logs are refused.
	over string
}

func newMock(t *testing.T) *mockServer {
	m := &mockServer{t: t, scratch: t.TempDir()}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

// runner starts a mock with one lease of a runner.
func runner(t *testing.T, command string, hooks op.Hooks) *mockLease {
	t.Parallel()
	return newMock(t).add(command, hooks)
}

func (m *mockServer) add(command string, hooks op.Hooks) *mockLease {
	m.mu.Lock()
	defer m.mu.Unlock()
	lease := &mockLease{server: m, control: op.ControlContinue, payload: op.Payload{
		Lease: op.Lease{
			ID: int64(len(m.leases) + 1), SpaceKey: "OPS", State: op.LeaseRunning, Runtime: op.RuntimeExternal, TaskKey: new("OPS-7"),
		},
		Task:    &op.Task{Key: "OPS-7", Title: "A task"},
		Version: op.PayloadVersion{Kind: op.Runner, VersionSpec: op.VersionSpec{Command: &command, Hooks: hooks}},
		Env:     map[string]string{"S": m.scratch}, HeartbeatIntervalSeconds: 0.03, RemainingSeconds: 600,
	}}
	m.leases = append(m.leases, lease)
	return lease
}

func (m *mockServer) with(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

func (m *mockServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body json.RawMessage
	if json.NewDecoder(r.Body).Decode(&body) != nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	name := strings.TrimPrefix(r.URL.Path, "/rpc/")
	result, refusal := m.answer(name, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), body)
	if m.dropReplies > 0 && (name == op.LeaseLog.Name || name == op.LeaseComplete.Name) {
		m.dropReplies--
		panic(http.ErrAbortHandler)
	}
	if refusal != nil {
		w.WriteHeader(refusal.Status)
		result = op.ErrorBody{Error: refusal}
	}
	_ = json.NewEncoder(w).Encode(result)
}

func (m *mockServer) answer(name, token string, body []byte) (any, *op.Error) {
	if m.intercept != nil {
		if refusal := m.intercept(name); refusal != nil {
			return nil, refusal
		}
	}
	for _, lease := range m.leases {
		if token == lease.token() {
			return lease.answer(name, body)
		}
		if token == poolToken && !lease.acquired {
			lease.acquired = true
			return op.Acquired{Lease: &lease.payload.Lease, Token: new(lease.token())}, nil
		}
	}
	if token == poolToken {
		return op.Acquired{}, nil
	}
	return nil, op.Unauthorized("the token is not known")
}

func (l *mockLease) answer(name string, body []byte) (any, *op.Error) {
	t := l.server.t
	if name == op.LeaseLog.Name {
		var chunk op.LogChunk
		assert.NoError(t, json.Unmarshal(body, &chunk))
		if int(chunk.Seq) == len(l.chunks) {
			l.chunks = append(l.chunks, chunk)
		}
		assert.Equal(t, l.chunks[chunk.Seq], chunk, "a chunk that is sent again is the same")
		return op.LogReceipt{Seq: chunk.Seq}, nil
	}
	if l.over != "" {
		return nil, op.Conflict(l.over, "the lease is not running")
	}
	switch name {
	case op.LeaseClaim.Name:
		return l.payload, nil
	case op.LeaseHeartbeat.Name:
		l.beats++
		return op.HeartbeatReply{Control: l.control}, nil
	case op.LeaseComplete.Name:
		l.over = op.CodeLeaseEnded
		assert.NoError(t, json.Unmarshal(body, &l.report))
		return l.payload.Lease, nil
	default:
		return map[string][]byte{"content_base64": l.server.attachment}, nil
	}
}

func (l *mockLease) token() string {
	return fmt.Sprintf("lease-token-%d-abcdefghij", l.payload.Lease.ID)
}

// start supervises the lease in this process, and returns a function that waits for the end.
func (l *mockLease) start(ctx context.Context, timing timing) (wait func()) {
	t := l.server.t
	ctx, cancel := context.WithCancel(ctx)
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		host := Host{Logger: slog.New(slog.NewTextHandler(t.Output(), nil))}
		err = supervise(ctx, Lease{URL: l.server.url, Token: l.token(), ID: l.payload.Lease.ID, Host: host}, timing)
	}()
	t.Cleanup(func() { cancel(); <-done })
	return func() {
		t.Helper()
		select {
		case <-done:
			require.NoError(t, err)
		case <-time.After(patience):
			require.FailNow(t, "the supervisor did not finish")
		}
	}
}

func (l *mockLease) supervise() { l.start(l.server.t.Context(), quick)() }

func (l *mockLease) tell(control op.Control) { l.server.with(func() { l.control = control }) }

func (l *mockLease) reported() (report *op.Report) {
	l.server.with(func() { report = l.report })
	return report
}

func (l *mockLease) requireSuccess() {
	l.server.t.Helper()
	require.Equal(l.server.t, op.Success, op.Value(l.reported()).Outcome, "%+v\n%.2000s", l.reported(), l.log())
}

func (l *mockLease) requireFailure(reason string) {
	l.server.t.Helper()
	report := op.Value(l.reported())
	require.Equal(l.server.t, op.Failure, report.Outcome)
	require.Equal(l.server.t, reason, report.Reason)
}

func (l *mockLease) log() string {
	var text strings.Builder
	l.server.with(func() {
		for _, chunk := range l.chunks {
			assert.True(l.server.t, utf8.ValidString(chunk.Text))
			text.WriteString(chunk.Text)
		}
	})
	return text.String()
}

func (l *mockLease) awaitLog(text string) {
	l.server.t.Helper()
	l.server.await("the log to say "+text, func() bool { return strings.Contains(l.log(), text) })
}

// awaitBeats waits for more heartbeats, so that the answers to all but the last have been obeyed.
func (l *mockLease) awaitBeats(more int) {
	l.server.t.Helper()
	count := func() (beats int) {
		l.server.with(func() { beats = l.beats })
		return beats
	}
	want := count() + more
	l.server.await("heartbeats", func() bool { return count() >= want })
}

func (m *mockServer) await(what string, condition func() bool) {
	m.t.Helper()
	require.Eventually(m.t, condition, patience, 5*time.Millisecond, "waiting for "+what)
}

// gate is shell text that waits until the test opens the gate of that name.
func gate(name string) string { return `until [ -e "$S/` + name + `" ]; do sleep 0.02; done; ` }

func (m *mockServer) open(gate string) {
	require.NoError(m.t, os.WriteFile(filepath.Join(m.scratch, gate), nil, 0o644))
}

// read waits for the work to write a line to a file in $S.
func (m *mockServer) read(name string) string {
	m.t.Helper()
	var content []byte
	m.await(name, func() bool {
		content, _ = os.ReadFile(filepath.Join(m.scratch, name))
		return strings.HasSuffix(string(content), "\n")
	})
	return strings.TrimSpace(string(content))
}

// state is the first letter of the state of the process whose id is in a file in $S, or "" if
// there is no such process.
func (m *mockServer) state(name string) string {
	pid, err := strconv.Atoi(m.read(name))
	require.NoError(m.t, err)
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, after, _ := strings.Cut(string(stat), ") ")
	return after[:min(len(after), 1)]
}

// cadence prepares `cadence worker run` as a process of its own, with a private TMPDIR.
func (m *mockServer) cadence(args ...string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(m.t, err)
	require.NoError(m.t, os.MkdirAll(m.tempDir(), 0o700))
	cmd := exec.CommandContext(m.t.Context(), self, append([]string{"run"}, args...)...)
	cmd.Args[0] = "cadence"
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + m.tempDir(), "CADENCE_URL=" + m.url, "CADENCE_TOKEN=" + poolToken}
	return cmd
}

func (m *mockServer) tempDir() string { return filepath.Join(m.scratch, "tmp") }

func (m *mockServer) leftovers() []os.DirEntry {
	entries, err := os.ReadDir(m.tempDir())
	require.NoError(m.t, err)
	return entries
}
