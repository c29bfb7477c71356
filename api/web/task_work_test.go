package web_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
	"cadence/internal/gitmirror/gittest"
	"cadence/internal/testkit"
)

const (
	scriptTag = `<script>window.ran = true</script><img src=x onerror="window.ran = true">`
	scriptRan = `"ran" in window || document.querySelector("main script, main img") !== null`
)

func TestFollowingAnAgentAndAnsweringIt(t *testing.T) {
	s := newSite(t)
	pool := s.Pool("builders")
	s.Assign("build", pool.ID)
	task := s.NewTask("dev")
	worker, now := s.Start(pool.ID), time.Now()
	worker.Do(op.LeaseLog, op.LogChunk{Seq: 1, Text: "setting up"})
	worker.Do(op.LeaseTranscript, op.TranscriptBatch{Entries: []op.TranscriptEntry{
		{At: now, Kind: op.TranscriptPrompt, Text: "Do the task."},
		{At: now, Kind: op.TranscriptMessage, Text: "I will run the tests first."},
		{At: now, Kind: op.TranscriptToolCall, Tool: "Bash", CallID: `a"]`, Text: `{"command":"make test"}`},
	}})
	tab := s.SignIn(s.User(op.RoleWrite), taskPath)
	tab.See(".transcript", "run the tests first")
	worker.Do(op.LeaseTranscript, op.TranscriptBatch{Seq: 1, Entries: []op.TranscriptEntry{
		{At: now, Kind: op.TranscriptToolResult, CallID: `a"]`, Text: scriptTag, Failed: true},
		{At: now, Kind: op.TranscriptMessage, Text: scriptTag},
	}})
	worker.Do(op.LeaseReportUsage, op.UsageReport{CostUSD: new(0.42)})
	tab.See(".transcript .message", scriptTag)
	tab.Click(".transcript .tool_call.failed summary")
	tab.See(".tool_call pre", scriptTag)
	assert.False(t, tab.Eval[bool](scriptRan))

	worker.Do(op.LeaseAsk, op.Ask{Question: "Should products with no `category` be indexed, or left out?"})
	tab.See("#why .question", "left out?")
	tab.See("#lease-1 summary", "$0.42")
	tab.See("#leases > header", "$0.42")
	tab.Look("question")
	tab.Press(".output", "Log")
	tab.See(".log", "setting up")
	tab.Press("#why", "Answer")
	tab.See("#why .field .refusal", "Answer")
	tab.Type("#why textarea", "Yes")
	tab.Press("#why", "Answer")
	tab.Gone(".question")

	s.Start(pool.ID).Do(op.LeaseAsk, op.Ask{Question: "And the drafts?"})
	tab.Go("/needs-you")
	tab.Type(".need textarea", "No")
	tab.Look("needs-question")
	tab.Press(".question", "Answer")
	tab.See(".empty", "Nothing needs you")
	questions := s.Admin.Do(op.QuestionsList, op.QuestionFilter{}).Items
	assert.Equal(t, []string{"No", "Yes"}, []string{op.Value(questions[0].Answer), op.Value(questions[1].Answer)})
	assert.Nil(t, s.Task(task).Hold)
}

func TestAnApprovalIsForTheDiffThatWasShown(t *testing.T) {
	s := newSite(t)
	repository := gittest.New(t)
	s.Admin.Do(op.RepositoriesSet, op.RepositorySet{
		WorkflowID: "dev", URL: repository.Dir,
	})
	s.Check("ship", func(in *op.CheckDefine) { in.PeopleOnly = true })
	s.CreateCheck("build", "ship")
	pool := s.Pool("builders")
	s.Assign("build", pool.ID)
	task := s.NewTask("dev")
	shown := repository.Push("cadence/OPS-1", `echo '`+scriptTag+`' > '<b>.html'; printf 'diff --git a b\n++ kept\n' > notes.txt`)
	tab := s.SignIn(s.User(op.RoleWrite), taskPath)

	tab.Press("#branch", "Show commits and diff")
	tab.See(".patch summary", "<b>.html")
	tab.See(".patch .added", scriptTag)
	tab.See(".patch:last-child .added", "+diff --git a b\n+++ kept")
	assert.False(t, tab.Eval[bool](scriptRan))

	repository.Push("cadence/OPS-1", "echo unread > later.txt")
	s.Start(pool.ID).Do(op.LeaseCheckout, op.CheckoutRequest{})
	s.Admin.Do(op.CommentsCreate, op.CommentCreate{OfTask: testkit.OfTask(task), Body: "One more push"})
	tab.See(".if-overtaken", "The branch has moved")
	tab.Look("diff")
	tab.Press("#checks", "Approve")
	tab.See("#check-ship", "for "+shown[:8])
	assert.Equal(t, shown, op.Value(s.Admin.Do(op.CheckResultsList, op.TaskPage{OfTask: testkit.OfTask(task)}).Items[0].Commit))
}
