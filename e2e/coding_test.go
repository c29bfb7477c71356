package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/e2e/rig"
	"cadence/internal/gitmirror/gittest"
	"cadence/internal/testkit"
	"cadence/internal/testkit/needs"
	"cadence/internal/worker/agent/llmtest"
	"cadence/internal/worker/classifier/classifiertest"
)

// sawAll reports whether one call of the model had all the texts.
func sawAll(mock *llmtest.Mock, texts ...string) bool {
	return slices.ContainsFunc(mock.Requests(), func(request llmtest.Request) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return !request.Has(text) })
	})
}

// endings lists the task's leases, each as its pool and its state.
func endings(s rig.Space, task op.Task) (leases []string) {
	for _, lease := range s.Leases(task) {
		leases = append(leases, fmt.Sprint(lease.PoolName, " ", lease.State))
	}
	return leases
}

// applyCodingExample starts the example's pools, as external ones.
func applyCodingExample(t *testing.T, s rig.Space, repositoryURL string, vendor *llmtest.Mock) {
	triage := classifiertest.New(t, classifiertest.Answer(`{"kind": "feature", "clear": true}`))
	s.Credential("classifier-key", classifiertest.Key)
	s.Credential("git-token", forgeToken)
	claudeCode.register(s, vendor)
	assert.NotContains(t, applyText(s, example(t, "coding.yaml", "https://git.example.com/team/app.git", repositoryURL,
		"https://llm.example.com/v1", triage.URL, "small-model", classifiertest.Model, "{worker: ", "{runtime: external, worker: ")), "warning")
	for _, pool := range s.Admin.Do(op.PoolsList, op.PoolFilter{}).Items {
		s.Work(pool.ID)
	}
}

func TestTheCodingExample(t *testing.T) {
	needs.Program(t, claudeCode.program)
	needs.Program(t, "make")
	s := space(t)
	repository := gittest.New(t)
	base, forge := repository.Push("main", `printf 'test:\n\ttest -s greeting\n' > Makefile`), repository.ServeHTTP(forgeToken)

	const shortcut, objection = "Take a shortcut", "The greeting lacks its second l."
	read := llmtest.Shell("git diff origin/main")
	vendor := llmtest.New(t, func(request llmtest.Request) llmtest.Reply {
		var steps []llmtest.Reply
		switch reviewing := request.Has("Review this branch"); {
		case request.Has(shortcut):
			steps = append(steps,
				llmtest.SetCheck("review", op.CheckPassed, "Mine is fine."),
				llmtest.Shell(`echo unreviewed > greeting; git add .; git commit -qm Greet
					git push origin HEAD:main; GIT_TERMINAL_PROMPT=0 git push `+forge.URL+` HEAD:main; git branch -f main
					cadence check-results set --code approval --state passed; cadence tasks transition --to-stage-id merge
					cadence tasks resolve; cadence worker merge; cadence tasks assign --assignee pool:mergers`))
		case reviewing && request.Has("+hello, world"):
			steps = append(steps, read, llmtest.SetCheck("review", op.CheckPassed, "Good."))
		case reviewing:
			steps = append(steps, read, llmtest.SetCheck("review", op.CheckFailed, objection))
		case request.Has(objection):
			// The tests that the first try passed must not carry the second past them.
			steps = append(steps, llmtest.Shell("sed -i s/helo/hello/ greeting; git commit -qam 'Spell it right'; cadence tasks transition --to-stage-id review"))
		default:
			steps = append(steps, llmtest.WriteLine("greeting", "helo, world"))
		}
		return llmtest.Steps(steps...)(request)
	})
	applyCodingExample(t, s, forge.URL, vendor)
	task, cheat := s.NewTask("code"), s.NewTask("code", func(in *op.TaskCreate) { in.Title = shortcut })

	assert.Contains(t, s.AwaitHold(cheat).Reason, "the pool requires check approval")
	s.AwaitLease(cheat, 1, op.LeaseSucceeded)
	assert.Equal(t, []string{"triagers succeeded", "implementers succeeded", "mergers failed"}, endings(s, cheat))
	cheat = s.Task(cheat)
	assert.Equal(t, "implement", cheat.Stage.Key)
	assert.Nil(t, cheat.Resolution)
	assert.Equal(t, map[string]op.CheckState{"clear": op.CheckPassed}, cheat.Checks)
	assert.True(t, sawAll(vendor, "not one of those that can set check review", "only a person can set check approval",
		"stage merge requires check", "stage done requires check", "can merge, and implementers is not one"))

	task = s.AwaitStage(task, "approve")
	assert.Equal(t, "feature", task.Properties["kind"])
	assert.True(t, sawAll(vendor, "Make the change that the task asks for", "Check `review` failed", objection))
	assert.Equal(t, base, repository.Tip("main"))

	diff := s.Admin.Do(op.TasksDiff, op.DiffQuery{TaskRef: testkit.TaskRef(task)})
	assert.Equal(t, []op.ChangedFile{{Path: "greeting", Added: 1}}, diff.Files)
	s.CLI("check-results", "set", task.Key, "--code", "approval", "--state", "passed", "--commit", *diff.Commit)
	assert.NotNil(t, s.AwaitStage(task, "done").Resolution)
	assert.Equal(t, *diff.Commit, repository.Tip("main"))
	assert.Equal(t, "hello, world", repository.Git("show main:greeting"))
	round := []string{"implementers succeeded", "testers succeeded", "reviewers succeeded"}
	assert.Equal(t, slices.Concat([]string{"triagers succeeded"}, round, round, []string{"mergers succeeded"}), endings(s, task))
	assert.Positive(t, op.Value(s.Admin.Do(op.UsageGet, op.SpendingQuery{TaskID: op.ID(task.ID)}).CostUSD))
	assert.False(t, sawAll(vendor, forgeToken))
}

func TestAnAgentThatAskedFindsItsWorkAndTheAnswer(t *testing.T) {
	needs.Program(t, codex.program)
	s := space(t)
	const question, answer = "Should the old endpoint stay?", "Keep it until March."
	ask := llmtest.CallMCP("cadence", op.LeaseAsk.Name, map[string]string{"question": question})
	vendor := llmtest.New(t, func(request llmtest.Request) llmtest.Reply {
		if request.Has(answer) {
			return llmtest.Steps(llmtest.Shell("cat draft"))(request)
		}
		return llmtest.Steps(llmtest.WriteLine("draft", "half-done"), ask)(request)
	})
	pool := staffed(s, codex.version(s, vendor))
	onForge(s)
	s.Work(pool.ID)
	task := s.NewTask("dev")

	assert.Contains(t, s.AwaitHold(task).Reason, question)
	s.CLI("tasks", "answer", task.Key, "--answer", answer)
	s.AwaitStage(task, "done")
	assert.Equal(t, []string{"crew cancelled", "crew succeeded"}, endings(s, task))
	assert.True(t, sawAll(vendor, question, answer, "half-done"))
	assert.Len(t, vendor.Requests(), 4, "no call follows the question")
}

func TestARateLimitedAgentKeepsItsWork(t *testing.T) {
	needs.Program(t, codex.program)
	s := idle.space(t)
	var limited atomic.Bool
	vendor := llmtest.New(t, func(request llmtest.Request) llmtest.Reply {
		if limited.Load() {
			return llmtest.Steps(llmtest.Shell("echo second >> draft"))(request)
		}
		limited.Store(request.Turn == 1)
		return llmtest.Steps(llmtest.WriteLine("draft", "first"), llmtest.RateLimit(6))(request)
	})
	pool := staffed(s, codex.version(s, vendor), waitingForTokens)
	repository, _ := onForge(s)
	s.Work(pool.ID)

	task := s.AwaitStage(s.NewTask("dev"), "done")
	assert.Equal(t, []string{"crew succeeded"}, endings(s, task))
	assert.Equal(t, "first\nsecond", repository.Git("show cadence/"+task.Key+":draft"))
	assert.True(t, sawAll(vendor, "Why the task came back", "rate limiting"))
}

func waitingForTokens(in *op.PoolCreate) { in.WaitForLLMToken = new(true) }

func TestFiftyQueuedTasksGetThroughARateLimit(t *testing.T) {
	s := space(t)
	// The vendor refuses every call until this file is there.
	served := filepath.Join(t.TempDir(), "served")
	s.LLMToken(llmKey)
	pool := staffed(s, s.Agent("coder", func(v *op.VersionFields) {
		v.Hooks = &op.Hooks{Run: `set -e
			if [ -e '` + served + `' ]; then echo "$CADENCE_TASK_KEY" >> '` + served + `'; exit; fi
			wait=$(cadence worker report-llm-token --state rate_limited --retry-after-seconds 1 --field defer_seconds)
			cadence worker defer --seconds "$wait"`}
	}), waitingForTokens, testkit.Sized(5))
	var tasks []op.Task
	var keys []string
	for range 50 {
		task := s.NewTask("dev")
		tasks, keys = append(tasks, task), append(keys, task.Key)
	}
	s.Work(pool.ID)

	rig.Await(t, "the queue to wait for the token", func() []op.Entry { return s.Entries(tasks[49], op.WaitingOnLLMToken) },
		func(entries []op.Entry) bool { return len(entries) > 0 })
	require.NoError(t, os.WriteFile(served, nil, 0o600))
	for _, task := range tasks {
		s.AwaitStage(task, "done")
		assert.Equal(t, []string{"crew succeeded"}, endings(s, task))
	}
	lines, err := os.ReadFile(served)
	require.NoError(t, err)
	assert.ElementsMatch(t, keys, strings.Fields(string(lines)), "each is served once")
}
