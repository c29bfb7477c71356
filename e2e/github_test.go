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
	connection := s.Admin.Do(op.GitHubConnectionsGet, op.RepositoryRef{WorkflowID: "app"})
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
	assert.Empty(t, s.Admin.Do(op.TasksList, op.TaskFilter{}).Items)
	assert.Contains(t, s.CLI(append(connect, "--token-file", fileOf(t, githubtest.Token))...), "go into trunk")

	// Polls are a minute apart, so each step from here is the work of a wake-up.
	pull := rig.Await(t, "a pull request", hub.Pulls, func(pulls []int) bool { return len(pulls) > 0 })[0]
	task := s.AwaitStage(s.Admin.Do(op.TasksList, op.TaskFilter{}).Items[0], "review")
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

func TestConnectCanBeRunAgain(t *testing.T) {
	s := space(t)
	hub := githubtest.New(t, time.Now)
	hub.Open(githubtest.Maintainer, "Fix the footer", "", "robot")
	s.Pool("crew")
	app, token := op.RepositoryRef{WorkflowID: "app"}, fileOf(t, "\uFEFF"+githubtest.Token+"\r")
	connect := func(args ...string) { s.CLI(append([]string{"github", "connect"}, args...)...) }
	refusal := func(args ...string) string {
		said, err := s.Cmd(append([]string{"github", "connect"}, args...)...).CombinedOutput()
		require.Error(t, err, "%s", said)
		return string(said)
	}
	await := func(state op.GitHubState) op.GitHubSettings {
		get := func() op.GitHubConnection { return s.Admin.Do(op.GitHubConnectionsGet, app) }
		return rig.Await(t, string(state), get, func(c op.GitHubConnection) bool { return c.State == state }).GitHubSettings
	}
	s.Workflow("mine", "implement", "done")
	assert.Contains(t, refusal(githubtest.Repository, "--url", hub.URL, "--token-file", token, "--workflow", "mine"), "was not made by this command")

	connect(githubtest.Repository, "--url", hub.URL, "--token-file", token, "--label", "robot", "--pool", "crew")
	settings := await(op.GitHubConnected)
	settings.Priorities = map[string]int32{"urgent": 10}
	s.Admin.Do(op.GitHubConnectionsSet, op.GitHubConnectionSet{RepositoryRef: app, GitHubSettings: settings})
	file := s.Admin.Do(op.SpacesExport, op.InSpace{}).YAML

	assert.Contains(t, refusal(githubtest.Repository, "--token-file", fileOf(t, "a-wrong-token")), "Bad credentials")
	connect(githubtest.Repository, "--token-file", token)
	assert.Equal(t, file, s.Admin.Do(op.SpacesExport, op.InSpace{}).YAML, "a new token changes nothing else")

	s.CLI("github-connections", "delete", "--workflow-id", "app")
	assert.Contains(t, refusal("other/app", "--url", hub.URL), "is for "+hub.CloneURL())
	assert.Contains(t, refusal(githubtest.Repository, "--workflow", "app", "--url", githubtest.New(t, time.Now).URL), "is for another host")
	connect(githubtest.Repository, "--label", "robot")
	await(op.GitHubConnected)

	hub.RenameRepository("example/shop")
	s.CLI("github-connections", "sync", "--workflow-id", "app")
	await(op.GitHubMoved)
	assert.Contains(t, refusal("example/shop", "--url", hub.URL), "add --workflow app")
	connect("example/shop", "--workflow", "app")
	connect("example/shop", "--token-file", token)
	assert.Equal(t, "example/shop", await(op.GitHubConnected).Repository)
	assert.Equal(t, hub.CloneURL(), s.Admin.Do(op.RepositoriesGet, app).URL)
	tasks := s.Admin.Do(op.TasksList, op.TaskFilter{}).Items
	require.Len(t, tasks, 1)
	assert.Empty(t, s.Entries(tasks[0], op.TaskResolved))
	s.CLI("github-connections", "delete", "--workflow-id", "app")
}
