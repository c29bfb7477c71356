package cli

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
)

func taskPage(next string, tasks ...op.Task) op.List[op.Task] {
	return op.List[op.Task]{Items: tasks, NextCursor: op.Optional(next)}
}

func TestTable(t *testing.T) {
	serve(t, taskPage("c2", op.Task{
		Key: "OPS-1", Title: "Fix\tthe\n\x1b]0;owned\a\x1b[31mfooter\u009b\u202e", Stage: op.Named{Key: "build"},
		Checks: map[string]op.CheckState{"tests": "passed", "lint": "failed"}, Hold: &op.Hold{Kind: op.HoldBlocking, Reason: "why"},
	}), taskPage(""))
	assert.Equal(t, outcome{
		stdout: "KEY    TITLE           STAGE  CHECKS                    HOLD           RESOLUTION\n" +
			"OPS-1  Fix the footer  build  lint=failed tests=passed  blocking: why  -\n",
		stderr: "There is more: add --all, or --cursor c2\n",
	}, run(t, "tasks list"))
	assert.Equal(t, outcome{stderr: "None.\n"}, run(t, "tasks list"))
}

func TestOneThingIsShownInFull(t *testing.T) {
	serve(t, op.Explanation{Reasons: []op.Reason{
		{Code: "blocking_hold", NeedsPerson: true, Message: "Held:\ntests fail", Fix: new("cadence tasks clear-hold OPS-1"),
			Action: &op.Action{Operation: "tasks_clear_hold"}},
		{Code: "working", Message: "A lease is running."},
	}})
	assert.Equal(t, `code          blocking_hold
needs_person  true
message       Held:
              tests fail
fix           cadence tasks clear-hold OPS-1

code          working
needs_person  false
message       A lease is running.
`, run(t, "tasks explain OPS-1").stdout)
}

func TestADocumentIsShownOnlyIfSetAndSafely(t *testing.T) {
	serve(t, op.Lease{}, op.Lease{Details: json.RawMessage("{\"a\": \"\u202e\"}")})
	assert.NotContains(t, run(t, "leases get 1").stdout, "details")
	assert.Contains(t, run(t, "leases get 1").stdout, `{"a":"\u202e"}`)
}

func TestJSONIsExactAndSafeToShow(t *testing.T) {
	serve(t, op.Task{ID: 9007199254740993, Title: "a\x1b\u009b\u202e"})
	stdout := run(t, "tasks get 1 --json").stdout
	assert.Contains(t, stdout, `"id": 9007199254740993`)
	assert.Contains(t, stdout, `"title": "a\u001b\u009b\u202e"`)
}

func TestAllJoinsPages(t *testing.T) {
	server := serve(t, taskPage("c2", op.Task{Key: "OPS-2"}), taskPage("", op.Task{Key: "OPS-1"}))
	var whole op.List[op.Task]
	require.NoError(t, json.Unmarshal([]byte(run(t, "tasks list --all --json").stdout), &whole))
	require.Len(t, whole.Items, 2)
	assert.Equal(t, "OPS-1", whole.Items[1].Key)
	assert.Nil(t, whole.NextCursor)
	assert.JSONEq(t, `{"cursor":"c2","limit":500}`, server.last().body)

	serve(t, op.HoldsCleared{Cleared: 500, NextCursor: new("c2")}, op.HoldsCleared{Cleared: 3})
	assert.Regexp(t, `(?s)cleared +500.*cleared +3`, run(t, "tasks clear-holds --all").stdout)
}

func TestLogs(t *testing.T) {
	first, quiet := op.LogPage{Text: "\x1b[32mok\x1b[0m\r\n", Position: "1"}, op.LogPage{Position: "1"}
	last := op.LogPage{Text: "done\n", Position: "2", Complete: true}

	serve(t, first, quiet, last)
	assert.Equal(t, outcome{stdout: "ok\n"}, run(t, "leases logs 7"))

	server := serve(t, first, quiet, op.Refuse(503, op.CodeUnavailable, "restarting"), last)
	assert.Equal(t, outcome{stdout: "ok\ndone\n"}, run(t, "leases logs 7 -f"))
	assert.JSONEq(t, `{"id":7,"cursor":"1","wait_seconds":30}`, server.last().body)
}

func TestFilesGoInAndOutUnchanged(t *testing.T) {
	const content = "\x00\xff\x1b\r\n"
	server := serve(t, op.Attachment{}, op.AttachmentContent{Content: []byte(content)})
	require.Equal(t, exitOK, runWithInput(t, content, "attachments create OPS-1 --name a --content-file -").code)
	assert.JSONEq(t, `{"task_id":"OPS-1","name":"a","content_base64":"AP8bDQo="}`, server.last().body)
	assert.Equal(t, outcome{stdout: content}, run(t, "attachments get 1 -o -"))
}

func TestAHeartbeatPrintsItsWordAlone(t *testing.T) {
	serve(t, op.HeartbeatReply{Control: op.ControlExpire})
	assert.Equal(t, outcome{exitOK, "expire\n", ""}, run(t, "worker heartbeat"))
}
