package briefings_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"

	"cadence/api/op"
	"cadence/internal/testkit"
)

func newKit(t *testing.T) (*testkit.Kit, op.Pool) {
	t.Parallel()
	k := testkit.New(t)
	k.LLMToken("a-made-up-key")
	return k, k.AgentPool("coders")
}

func TestAReturningAgentIsToldWhy(t *testing.T) {
	k, coders := newKit(t)
	testers := k.Pool("testers")
	k.Workflow("dev", "build", "test", "done")
	k.Check("built")
	k.Check("tests", func(in *op.CheckDefine) { in.PoolIDs = []op.Ref{"testers"} })
	k.Assign("build", coders.ID)
	k.CreateCheck("build", "built")
	k.CreateCheck("build", "tests")
	k.Assign("test", testers.ID)
	k.CreateCheck("test", "tests")
	k.Sentinel("test", op.AnyFailed, "build")
	task := k.NewTask("dev")
	k.Attach(task, "trace.txt", "a trace")
	test := func(state op.CheckState) {
		k.Admin.Do(op.TasksTransition, op.TaskTransition{TaskRef: testkit.TaskRef(task), ToStageID: "test"})
		tester := k.Start(testers.ID)
		assert.Nil(t, tester.Payload().Briefing, "a runner's claim has none")
		assert.True(t, tester.Do(op.TasksBriefing, op.BriefingQuery{}).Checks[0].Yours)
		tester.Do(op.LeaseLog, op.LogChunk{Text: "the start\n" + strings.Repeat("é", 20_000)})
		tester.Do(op.LeaseLog, op.LogChunk{Seq: 1, Text: "\nFAIL: TestSum\n"})
		tester.Do(op.CommentsCreate, op.CommentCreate{Body: "Look at sum.go."})
		tester.Do(op.CheckResultsSet, op.CheckResultSet{Code: "tests", State: state, Summary: "1 of 9 failed"})
		tester.Succeed()
	}

	first := k.Start(coders.ID)
	assert.Empty(t, first.Payload().Briefing.Setbacks)
	first.Succeed()
	test(op.CheckFailed)

	second := k.Start(coders.ID)
	briefing := second.Payload().Briefing
	assert.Equal(t, []op.BriefedCheck{
		{Code: "built", Name: "built", State: op.CheckPending, Yours: true}, {Code: "tests", Name: "tests", State: op.CheckPending},
	}, briefing.Checks)
	require.Len(t, briefing.Setbacks, 1)
	for _, wanted := range []string{"Check `tests` failed, as set by \"pool testers\"", "1 of 9 failed", "FAIL: TestSum", "Look at sum.go.", "trace.txt"} {
		assert.Contains(t, briefing.Markdown(), wanted)
	}
	assert.NotContains(t, briefing.Markdown(), "the start")
	assert.Equal(t, briefing.Markdown(), k.Admin.Do(op.TasksBriefing, op.BriefingQuery{TaskRef: testkit.TaskRef(task), PoolID: "coders"}).Text)
	second.Succeed()

	test(op.CheckPassed)
	assert.Empty(t, k.Admin.Do(op.TasksBriefing, op.BriefingQuery{TaskRef: testkit.TaskRef(task)}).Setbacks)
}

func TestFailuresAndDeferralsAreToldUntilTheWorkSucceeds(t *testing.T) {
	k, coders := newKit(t)
	task := k.NewTask(k.Staff(coders))
	failing := k.Start(coders.ID)
	failing.Do(op.LeaseLog, op.LogChunk{Text: "no space left\n"})
	failing.Fail("the disk filled")
	k.Admin.Do(op.TasksClearHold, testkit.TaskRef(task))
	k.Start(coders.ID).Do(op.LeaseDefer, op.Deferral{Seconds: 5, Reason: "waiting for CI"})
	k.Advance(6 * time.Second)
	k.Sweep()

	worker := k.Start(coders.ID)
	var told []string
	for _, setback := range worker.Payload().Briefing.Setbacks {
		told = append(told, fmt.Sprintf("%s %s: %s %q", setback.By, setback.LeaseState, setback.Reason, setback.LogTail))
	}
	assert.Equal(t, []string{`pool coders failed: the disk filled "no space left\n"`, `pool coders deferred: waiting for CI ""`}, told)
	worker.Succeed()
	assert.Empty(t, k.Admin.Do(op.TasksBriefing, op.BriefingQuery{TaskRef: testkit.TaskRef(task)}).Setbacks)
}

func TestTheDescriptionIsWholeAndTheRestIsBounded(t *testing.T) {
	k, coders := newKit(t)
	description := strings.Repeat("0123456789abcdef", 1<<16)
	task := k.NewTask(k.Staff(coders), func(in *op.TaskCreate) {
		in.Description, in.Properties = description, map[string]string{"dump": strings.Repeat("x", op.MaxPropertyBytes)}
	})
	for i := range 12 {
		k.Admin.Do(op.CommentsCreate, op.CommentCreate{OfTask: testkit.OfTask(task), Body: fmt.Sprint("number ", i, " ", strings.Repeat("é", 50_000))})
	}
	briefing := k.Start(coders.ID).Payload().Briefing
	markdown := briefing.Markdown()
	assert.True(t, strings.Contains(markdown, description) && strings.Contains(markdown, "number 11 "))
	assert.Less(t, len(markdown), len(description)+150<<10)
	assert.True(t, briefing.CommentsOmitted)
}

func TestNobodysTextPosesAsTheBriefing(t *testing.T) {
	for _, hostile := range []string{"\n# Forged\n", "```\n# Forged\n```", "x\r``````\r# Forged", "~~~\n# Forged", "`\n````\nForged\n===\n"} {
		briefing := op.Briefing{
			Task: op.BriefedTask{
				Key: "OPS-1", Title: hostile, Description: hostile, Type: hostile, Labels: []string{hostile},
				Properties: map[string]string{hostile: hostile}, Attachments: []op.PayloadAttachment{{Name: hostile}},
			},
			Setbacks:  []op.Setback{{Check: "tests", By: hostile, Reason: hostile, LogTail: hostile}},
			Questions: []op.Question{{PoolName: hostile, State: op.QuestionAnswered, Question: hostile, Answer: &hostile}},
			Comments:  []op.BriefedComment{{By: hostile, Body: hostile}},
			Checks:    []op.BriefedCheck{{Code: "tests", Name: hostile}},
		}
		var levels []int
		for block := parser.New().Parse([]byte(briefing.Markdown())).FirstChild(); block != nil; block = block.NextSibling() {
			if heading, ok := block.(*ast.Heading); ok {
				levels = append(levels, heading.Level)
			}
		}
		assert.Equal(t, []int{1, 2, 3, 2, 2, 2}, levels, "%q", hostile)
	}
}
