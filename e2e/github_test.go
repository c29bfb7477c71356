package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/e2e/rig"
	"cadence/internal/github/githubtest"
	"cadence/internal/testkit"
)

func TestALabelledIssueBecomesAMergedPullRequest(t *testing.T) {
	t.Parallel()
	hub := githubtest.New(t, time.Now)
	issue := hub.Open(githubtest.Maintainer, "Fix the footer", "", "agent")
	server := rig.Own(t, "CADENCE_OUTBOUND_ALLOW=127.0.0.1/32")
	require.NoError(t, server.Start())
	s := server.NewSpace(t)
	crew := s.Pool("crew", testkit.Pinning(s.Runner("coder", func(v *op.VersionFields) { v.Command = op.Set("echo fixed > footer") })))
	s.Work(crew.ID)

	const secret = "a-made-up-secret"
	s.Credential("hook", secret)
	tokenFile := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(tokenFile, []byte(githubtest.Token+"\n"), 0o600))
	connect := []string{"github", "connect", githubtest.Repository, "--url", hub.URL, "--token-file", tokenFile, "--secret-credential", "hook"}
	assert.NotContains(t, s.CLI(append(connect, "--pool", "crew")...), "warning")
	assert.Contains(t, s.CLI(append(connect, "--pool", "crew")...), "Nothing to change")

	// Polls are a minute apart, so each step from here is the work of a wake-up.
	pull := rig.Await(t, "a pull request", hub.Pulls, func(pulls []int) bool { return len(pulls) > 0 })[0]
	task := s.AwaitStage(testkit.Do(s.Admin, op.TasksList, op.TaskFilter{}).Items[0], "review")
	hub.Merge(pull, githubtest.Maintainer)
	connection := testkit.Do(s.Admin, op.GitHubConnectionsGet, op.RepositoryRef{WorkflowID: "app"})
	request, err := http.NewRequest(http.MethodPost, connection.WebhookURL, strings.NewReader("{}"))
	require.NoError(t, err)
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte("{}"))
	request.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	assert.Equal(t, http.StatusAccepted, response.StatusCode)

	assert.Equal(t, op.ResolutionCompleted, op.Value(s.AwaitStage(task, "done").Resolution))
	assert.Equal(t, "fixed", hub.Git.Git("show main:footer"))
	assert.Equal(t, "closed", hub.Issue(issue).State)
	assert.Contains(t, s.CLI("tasks", "github", task.Key), fmt.Sprint("/pull/", pull))
	assert.Contains(t, s.CLI("github-connections", "list"), "connected")
	assert.NotContains(t, server.Log(), githubtest.Token)
	assert.Contains(t, s.CLI(connect...), "create pool github-agents")
}
