package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/redact"
	"cadence/internal/rules/catalog"
	"cadence/internal/worker/agent/llmtest"
)

const secret = "correct-horse-battery-staple"

// host plays the supervisor and the CLI, for what the real CLIs cannot be made to do on demand.
type host struct {
	cli func(context.Context, Program) error
	// ended is the answer to a report of usage.
	ended error
	// away, until it is closed, keeps the transcript waiting.
	away chan struct{}

	mu      sync.Mutex
	entries []op.TranscriptEntry
	used    op.TokenCounts
}

func (h *host) Exec(ctx context.Context, program Program) error { return h.cli(ctx, program) }

func (h *host) Paused() bool { return false }

func (h *host) ReportUsage(_ context.Context, used op.TokenCounts) (stop, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.used = used; used == (op.TokenCounts{}) {
		return nil, nil
	}
	return h.ended, nil
}

func (h *host) AppendTranscript(_ context.Context, batch op.TranscriptBatch) error {
	if h.away != nil {
		<-h.away
	}
	h.entries = append(h.entries, batch.Entries...)
	return nil
}

func prints(lines ...string) *host {
	return &host{cli: func(_ context.Context, program Program) error {
		_, err := io.WriteString(program.Output, strings.Join(lines, "\n"))
		return err
	}}
}

func (h *host) job(t *testing.T, vendor string, env ...string) Job {
	bin := t.TempDir()
	for _, cli := range clis {
		require.NoError(t, os.WriteFile(filepath.Join(bin, cli.about().program), nil, 0o700))
	}
	job := Job{
		Env: append([]string{"PATH=" + bin, "LLM_TOKEN=" + secret}, env...),
		Dir: t.TempDir(), WorkDir: t.TempDir(), Mask: redact.New(secret).String, Log: io.Discard, Host: h,
	}
	job.Payload.Version.LLMVendor, job.Payload.LLMBaseURL = &vendor, llmtest.New(t, llmtest.Steps()).URL
	return job
}

func runJob(t *testing.T, job Job) (json.RawMessage, error) {
	return Run(t.Context(), t.Context(), job)
}

func TestEveryVendorHasACLIAndItsUsualAddress(t *testing.T) {
	for _, vendor := range catalog.Builtin().Vendors() {
		assert.Equal(t, vendor.BaseURL, vendors[vendor.Name].baseURL)
	}
}

func TestAVersionThatCannotRunSaysWhatToChange(t *testing.T) {
	for reason, spoil := range map[string]func(*Job){
		"set it to one of claude, codex, gemini, opencode": func(j *Job) { j.Env = append(j.Env, "AGENT_CLI=vim") },
		"there is no codex on the PATH":                    func(j *Job) { j.Env = append(j.Env, "AGENT_CLI=codex", "PATH=:.") },
		"such as 30m":                                      func(j *Job) { j.Env = append(j.Env, "AGENT_IDLE_TIMEOUT=15") },
		"rename the one":                                   func(j *Job) { j.Payload.Version.MCPServers = []op.MCPServer{{Name: "cadence"}} },
		"${MISSING}, which is not set": func(j *Job) {
			j.Payload.Version.MCPServers = []op.MCPServer{{Name: "wiki", Headers: map[string]string{"Key": "${MISSING}"}}}
		},
	} {
		job := prints().job(t, "anthropic")
		spoil(&job)
		_, err := runJob(t, job)
		assert.ErrorContains(t, err, reason)
	}
}

func TestAnErrorBehindExitStatusZeroIsAFailure(t *testing.T) {
	for _, c := range []struct{ vendor, output, reason string }{
		{"anthropic", `{"type": "result", "subtype": "success", "is_error": true, "result": "Bad key ` + secret + `"}`, "Claude Code failed: Bad key [REDACTED]"},
		{"anthropic", `{"type": "result", "subtype": "error_max_turns"}`, "error_max_turns"},
		{"anthropic", `not JSON`, "exited before the model had finished"},
		{"openai", `{"type": "turn.failed", "error": {"message": "Too long"}}`, "Codex failed: Too long"},
		{"google", `{"type": "error", "severity": "warning", "message": "Loop detected"}` + "\n" + `{"type": "result", "status": "success"}`, "Loop detected"},
		{"eurouter", `{"type": "step_finish", "part": {"reason": "length"}}`, "exited before the model had finished"},
	} {
		_, err := runJob(t, prints(c.output).job(t, c.vendor))
		assert.ErrorContains(t, err, c.reason)
	}
}

func TestATranscriptIsMaskedAndBounded(t *testing.T) {
	piece := func(text string) string { return `{"type": "message", "role": "assistant", "content": "` + text + `"}` }
	h := prints(
		`{"type": "tool_use", "tool_id": "1", "tool_name": "mcp_cadence_tasks_get", "parameters": {}}`,
		`{"type": "tool_result", "tool_id": "1", "status": "success", "output": "`+strings.Repeat(secret+"é", 20000)+`"}`,
		strings.Repeat("x", 40<<20),
		piece("It is "+secret[:9]), piece(secret[9:]+"."),
		`{"type": "result", "status": "success"}`)
	details, err := runJob(t, h.job(t, "google"))
	require.NoError(t, err)
	assert.JSONEq(t, `{"cli": "gemini", "message": "It is [REDACTED]."}`, string(details))

	require.Len(t, h.entries, 5)
	result := h.entries[2]
	assert.Equal(t, "cadence.tasks_get", result.Tool)
	assert.Less(t, len(result.Text), maxEntryBytes+100)
	assert.NotContains(t, result.Text, "horse")
	assert.Equal(t, "an event of 41943040 bytes is left out of the transcript", h.entries[3].Text)
}

func TestTheWorkDoesNotWaitForTheTranscript(t *testing.T) {
	h := &host{away: make(chan struct{})}
	transcript := newTranscript(t.Context(), h.job(t, "openai"))
	const entries = maxQueuedBytes/maxEntryBytes + 50
	for i := range entries {
		transcript.result(fmt.Sprint(i), strings.Repeat("x", maxEntryBytes), false)
	}
	close(h.away)
	transcript.close()
	assert.Equal(t, fmt.Sprint(entries-1), h.entries[len(h.entries)-1].CallID)
	assert.True(t, slices.ContainsFunc(h.entries, func(e op.TranscriptEntry) bool { return strings.Contains(e.Text, "entries are left out") }))
}

func TestNoCallFollowsAReportThatEndsTheLease(t *testing.T) {
	var statuses []int
	h := &host{ended: errors.New("over budget"), cli: func(_ context.Context, program Program) error {
		variable := func(name string) string {
			i := slices.IndexFunc(program.Env, func(v string) bool { return strings.HasPrefix(v, name+"=") })
			return strings.TrimPrefix(program.Env[i], name+"=")
		}
		assert.NotContains(t, fmt.Sprint(program.Env, program.Args), secret)
		for range 2 {
			request, _ := http.NewRequest(http.MethodPost, variable("ANTHROPIC_BASE_URL")+"/v1/messages", strings.NewReader("{}"))
			request.Header.Set("X-Api-Key", variable("ANTHROPIC_API_KEY"))
			reply, err := http.DefaultClient.Do(request)
			require.NoError(t, err)
			_, err = io.ReadAll(reply.Body)
			require.NoError(t, errors.Join(err, reply.Body.Close()))
			statuses = append(statuses, reply.StatusCode)
		}
		return nil
	}}
	_, err := runJob(t, h.job(t, "anthropic"))
	assert.Equal(t, h.ended, err)
	assert.Equal(t, []int{http.StatusOK, http.StatusServiceUnavailable}, statuses)
	assert.Equal(t, llmtest.UsagePerCall, h.used)
}

func TestSilenceCountsFromTheLastSignOfLifeAndNotWhilePaused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var paused, expired atomic.Bool
		watch := newIdleWatch(10*time.Minute, paused.Load)
		go watch.watch(t.Context(), func() { expired.Store(true) })
		time.Sleep(9 * time.Minute)
		watch.touch()
		paused.Store(true)
		time.Sleep(time.Hour)
		paused.Store(false)
		time.Sleep(9 * time.Minute)
		assert.False(t, expired.Load())
		time.Sleep(2 * time.Minute)
		assert.True(t, expired.Load())
	})
}

func TestAnImagesNameCannotAddToTheDockerfile(t *testing.T) {
	_, err := Image{Base: "debian\nRUN true", Node: DefaultNodeImage}.Dockerfile()
	assert.ErrorContains(t, err, "is not the name of an image")
}

func TestThePromptEndsWithTheNotesOnTheCheckout(t *testing.T) {
	notes := filepath.Join(t.TempDir(), "notes")
	require.NoError(t, os.WriteFile(notes, []byte("The branch conflicts with main.\n"), 0o600))
	h := prints(`{"type": "turn.completed"}`)
	job := h.job(t, "openai", "CADENCE_WORKSPACE_NOTES="+notes)
	job.Payload.Version.InitialPrompt, job.Payload.Briefing = new("/clear"), &op.Briefing{Task: op.BriefedTask{Title: "Fix the footer"}}
	_, err := runJob(t, job)
	require.NoError(t, err)
	assert.Regexp(t, `(?s)^You are .*/clear.*Fix the footer.*conflicts with main.$`, h.entries[0].Text)
}
