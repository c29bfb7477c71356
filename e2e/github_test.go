package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/e2e/rig"
	"cadence/internal/github/githubtest"
	"cadence/internal/runtime/docker/dockertest"
	"cadence/internal/testkit"
	"cadence/internal/testkit/needs"
	"cadence/internal/worker/agent/llmtest"
)

// claudeImage is busybox with this machine's Claude Code, git and bash. It stays on the engine for later runs.
func claudeImage(t *testing.T, engine dockertest.Engine) string {
	program, err := os.Stat(needs.Program(t, claudeCode.program))
	require.NoError(t, err)
	name := fmt.Sprint("cadence.invalid/claude:", program.Size())
	if _, err := engine.ImageInspect(t.Context(), name); err == nil {
		return name
	}
	build := exec.Command("sh", "-ec", `mkdir bin
		for program in claude git bash; do
			cp "$(command -v $program)" bin; cp --parents $(ldd bin/$program | grep -o '/[^ ]*') .
		done
		printf 'FROM %s\nCOPY . /\nUSER 1000\n' "$1" > Dockerfile; docker build --quiet --tag "$2" .`, "sh", engine.Busybox(t), name)
	build.Dir = t.TempDir()
	said, err := build.CombinedOutput()
	require.NoError(t, err, "%s", said)
	return name
}

func fileOf(t *testing.T, line string) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(line+"\n"), 0o600))
	return path
}

const hookSecret = "a-made-up-secret"

// sendWebhook is GitHub saying that something has changed.
func sendWebhook(s rig.Space) {
	connection := testkit.Do(s.Admin, op.GitHubConnectionsGet, op.RepositoryRef{WorkflowID: "app"})
	request, err := http.NewRequest(http.MethodPost, connection.WebhookURL, strings.NewReader("{}"))
	require.NoError(s.T, err)
	mac := hmac.New(sha256.New, []byte(hookSecret))
	mac.Write([]byte("{}"))
	request.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.T, err)
	require.NoError(s.T, response.Body.Close())
	assert.Equal(s.T, http.StatusAccepted, response.StatusCode)
}

func TestTheAgentsThatConnectMakesTakeAnIssueToAMerge(t *testing.T) {
	s := space(t)
	engine, _ := busybox(s)
	hub := githubtest.New(t, time.Now)
	hub.UseDefaultBranch("trunk")
	issue := hub.Open(githubtest.Maintainer, "Fix the footer", "", "agent")
	const objection = "Say that it is fixed."
	vendor := llmtest.NewAt(t, hostAddress(t, engine), func(request llmtest.Request) llmtest.Reply {
		if request.Has(objection) {
			return llmtest.Steps(llmtest.Shell("echo fixed >> footer; git commit -qam 'Say so'"))(request)
		}
		return llmtest.Steps(llmtest.WriteLine("footer", "upright"))(request)
	})
	s.Credential("hook", hookSecret)
	connect := []string{"github", "connect", githubtest.Repository, "--url", hub.URL, "--image", claudeImage(t, engine), "--secret-credential", "hook"}
	refusal := func(token string) string {
		said, err := s.Cmd(append(connect, "--token-file", fileOf(t, token))...).CombinedOutput()
		require.Error(t, err)
		return string(said)
	}
	assert.Contains(t, refusal(githubtest.Token), "has no LLM token")
	claudeCode.register(s, vendor)
	assert.Contains(t, refusal("a-wrong-token"), "Bad credentials")
	assert.Empty(t, testkit.Do(s.Admin, op.TasksList, op.TaskFilter{}).Items)
	assert.Contains(t, s.CLI(append(connect, "--token-file", fileOf(t, githubtest.Token))...), "go into trunk")
	assert.Contains(t, s.CLI(connect...), "Nothing to change")

	// Polls are a minute apart, so each step from here is the work of a wake-up.
	pull := rig.Await(t, "a pull request", hub.Pulls, func(pulls []int) bool { return len(pulls) > 0 })[0]
	task := s.AwaitStage(testkit.Do(s.Admin, op.TasksList, op.TaskFilter{}).Items[0], "review")
	hub.Review(pull, githubtest.Maintainer, "CHANGES_REQUESTED", "", githubtest.Line{Path: "footer", Line: 1, Body: objection})
	sendWebhook(s)
	s.AwaitLease(task, 1, op.LeaseSucceeded)
	s.AwaitStage(task, "review")
	hub.Merge(pull, githubtest.Maintainer)
	sendWebhook(s)

	assert.Equal(t, op.ResolutionCompleted, op.Value(s.AwaitStage(task, "done").Resolution))
	assert.Equal(t, "upright\nfixed", hub.Git.Git("show trunk:footer"))
	assert.Equal(t, "closed", hub.Issue(issue).State)
	assert.Contains(t, s.CLI("tasks", "github", task.Key), fmt.Sprint("/pull/", pull))
	assert.Contains(t, s.CLI("github-connections", "list"), "connected")
	assert.NotContains(t, shared.Log(), githubtest.Token)
	assert.False(t, sawAll(vendor, githubtest.Token))
	s.CLI("github-connections", "delete", "--workflow-id", "app")
}
