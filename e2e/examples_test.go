package e2e

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/api/op/spacefile"
	"cadence/e2e/rig"
	"cadence/internal/worker/classifier/classifiertest"
)

// example returns one of the examples, with the replacements made.
func example(t *testing.T, name string, oldAndNew ...string) string {
	t.Helper()
	text, err := os.ReadFile("../examples/" + name)
	require.NoError(t, err)
	for i := 0; i < len(oldAndNew); i += 2 {
		require.Contains(t, string(text), oldAndNew[i])
	}
	return strings.NewReplacer(oldAndNew...).Replace(string(text))
}

// awaitTasks waits until the space has at least that many tasks, and returns them newest first.
func awaitTasks(s rig.Space, count int) []op.Task {
	s.T.Helper()
	return rig.Await(s.T, "new tasks", func() []op.Task { return s.Admin.Do(op.TasksList, op.TaskFilter{}).Items },
		func(tasks []op.Task) bool { return len(tasks) >= count })
}

func TestTheNightlyExample(t *testing.T) {
	s := idle.space(t)
	started := time.Now().UTC()
	applyText(s, example(t, "nightly.yaml", "cron: 30 2 * * *\n    time_zone: Europe/London", "every_seconds: 2", "MOST_PERCENT: 90", "MOST_PERCENT: -1"))
	workPool(s, "housekeepers")
	tasks := awaitTasks(s, 1)
	task := tasks[len(tasks)-1]
	assert.Contains(t, []string{started.Format(time.DateOnly), time.Now().UTC().Format(time.DateOnly)}, strings.TrimPrefix(task.Title, "Check the disk, "))
	assert.Contains(t, s.AwaitHold(task).Reason, "The disk is nearly full.")

	applyText(s, example(t, "nightly.yaml", "MOST_PERCENT: 90", "MOST_PERCENT: 100"))
	s.CLI("tasks", "nudge", task.Key)
	s.AwaitStage(task, "done")
	assert.Regexp(t, `^/ is \d+% full\.\n$`, s.CLI("check-results", "list", task.Key, "--field", "items.summary"))
}

const signingSecret = "YS1tYWRlLXVwLXNpZ25pbmctc2VjcmV0"

// webhookReceiver takes the events that signingSecret has signed.
type webhookReceiver struct {
	*httptest.Server
	events chan op.Event
}

func receiveWebhooks(t *testing.T) webhookReceiver {
	verifier, err := standardwebhooks.NewWebhook(signingSecret)
	require.NoError(t, err)
	events := make(chan op.Event, 100)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var event op.Event
		body, err := io.ReadAll(r.Body)
		if assert.NoError(t, errors.Join(err, verifier.Verify(body, r.Header), json.Unmarshal(body, &event))) {
			events <- event
		}
	}))
	t.Cleanup(server.Close)
	return webhookReceiver{server, events}
}

func (r webhookReceiver) next(t *testing.T) op.Event {
	t.Helper()
	rig.Await(t, "a webhook", func() int { return len(r.events) }, func(waiting int) bool { return waiting > 0 })
	return <-r.events
}

func TestTheSupportExample(t *testing.T) {
	s := space(t)
	model := classifiertest.New(t,
		classifiertest.Answer(`{"team": "billing", "urgent": true, "confidence": 0.95}`),
		classifiertest.Answer(`{"team": "sales", "urgent": false, "confidence": 0.4}`))
	s.Credential("classifier-key", classifiertest.Key)
	receiver := receiveWebhooks(t)
	s.Credential("dispatch-url", receiver.URL)
	s.Credential("dispatch-secret", signingSecret)
	applied := applyText(s, example(t, "support.yaml", "https://llm.example.com/v1", model.URL, "small-model", classifiertest.Model))
	assert.Contains(t, applied, "set its secret: cadence inbound-sources update helpdesk --space "+s.Space)
	workPool(s, "classifiers")

	const secret, refund = "the-helpdesk-secret", `{"id": 17, "from": "ada@example.com", "subject": "Charged twice", "body": "Please refund one."}`
	post := func(body string) int {
		request, err := http.NewRequest(http.MethodPost, s.URL+"/inbound/"+s.Space+"/helpdesk", strings.NewReader(body))
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+secret)
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}
	assert.Equal(t, http.StatusUnauthorized, post(refund))
	s.CLI("inbound-sources", "update", "helpdesk", "--secret", secret)

	require.Equal(t, http.StatusAccepted, post(refund))
	sorted := s.AwaitStage(awaitTasks(s, 1)[0], "sorted")
	assert.Equal(t, map[string]string{"from": "ada@example.com", "team": "billing", "urgent": "true"}, sorted.Properties)
	assert.Contains(t, model.Requests()[0].Body, "Please refund one.")
	assert.Equal(t, sorted.Properties, receiver.next(t).Data.Task.Properties)

	post(refund)
	post(`{"id": 18, "from": "bo@example.com", "subject": "Hello", "body": "A question."}`)
	unsure := s.AwaitStage(awaitTasks(s, 2)[0], "unsure")
	assert.Equal(t, "Hello", unsure.Title)
	s.CLI("tasks", "update", unsure.Key, "--properties", "team=technical")
	s.CLI("check-results", "set", unsure.Key, "--code", "confirmed", "--state", "passed")
	assert.Equal(t, "technical", s.AwaitStage(unsure, "sorted").Properties["team"])
	assert.Len(t, awaitTasks(s, 2), 2)
	assert.Equal(t, map[string]string{"from": "bo@example.com", "team": "technical", "urgent": "false"}, receiver.next(t).Data.Task.Properties)
}

// Scripts stand in for the two agents here, and every pool is external.
func TestTheCodingExamplesRulesTakeATaskToTheBaseBranch(t *testing.T) {
	s := space(t)
	dir := t.TempDir()
	shell := func(script string) string {
		cmd := exec.Command("/bin/sh", "-ec", script)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return string(output)
	}
	shell(`git init -q -b main app; cd app; printf 'test:\n\ttest -s notes\n' > Makefile; git add .
		git -c user.name=Ada -c user.email=ada@example.com commit -qm Start; git clone -q --bare . ../app.git`)
	model := classifiertest.New(t, classifiertest.Answer(`{"kind": "feature", "clear": true}`))
	s.Credential("classifier-key", classifiertest.Key)
	s.Credential("git-token", "a-made-up-token")
	s.LLMToken("a-made-up-key")

	file, _, err := spacefile.Read("coding.yaml", example(t, "coding.yaml", "https://llm.example.com/v1", model.URL, "small-model", classifiertest.Model,
		"https://git.example.com/team/app.git", filepath.Join(dir, "app.git")))
	require.NoError(t, err)
	standIns := map[string]string{
		"implementer": `echo line >> notes`,
		"reviewer":    `state=failed; [ $(wc -l < notes) -lt 2 ] || state=passed; cadence check-results set --code review --state $state`,
	}
	for i, worker := range file.Workers {
		file.Workers[i].Value.Hooks.Run = standIns[worker.Key]
	}
	for i := range file.Pools {
		file.Pools[i].Value.Runtime = op.RuntimeExternal
	}
	assert.NotContains(t, applyText(s, spacefile.Write("", file)), "warning")
	for _, pool := range file.Pools {
		workPool(s, op.Ref(pool.Key))
	}

	task := s.AwaitStage(s.NewTask("code"), "approve")
	assert.Equal(t, "Makefile\n", shell("git -C app.git ls-tree --name-only main"))
	commit := strings.TrimSpace(s.CLI("tasks", "diff", task.Key, "--field", "commit"))
	s.CLI("check-results", "set", task.Key, "--code", "approval", "--state", "passed", "--commit", commit)
	s.AwaitStage(task, "done")
	assert.Equal(t, commit+"\nline\nline\n", shell("git -C app.git rev-parse main; git -C app.git show main:notes"))
}
