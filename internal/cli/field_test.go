package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
)

func TestFieldPrintsPlainText(t *testing.T) {
	task := op.Task{
		ID: 7, Key: "OPS-1", Description: new("\"two\"\r\nlines"), Stage: op.Named{Key: "build"}, Labels: []string{"a", "b"},
		Properties: map[string]string{"git.branch": "main", "0": "zero"},
	}
	for path, want := range map[string]string{
		"id": "7\n", "description": "\"two\"\r\nlines\n", "stage.key": "build\n", "labels": "a\nb\n", "labels.1": "b\n", "labels.2": "",
		"properties.git.branch": "main\n", "properties.0": "zero\n", "properties.absent": "", "hold.reason": "", "checks": "{}\n",
	} {
		serve(t, task)
		assert.Equal(t, outcome{stdout: want}, run(t, "tasks get --field "+path), path)
	}
	serve(t, op.List[op.Task]{Items: []op.Task{task}, NextCursor: new("7")}, op.List[op.Task]{Items: []op.Task{{Key: "OPS-2"}}})
	assert.Equal(t, outcome{stdout: "OPS-1\nOPS-2\n"}, run(t, "tasks list --all --field items.key"))
}

func TestAWrongFieldIsRefusedBeforeTheCall(t *testing.T) {
	s := serve(t)
	for _, flags := range []string{"--field titel", "--field stage.key.more", "--field title --json"} {
		assert.Equal(t, exitInvalid, run(t, "tasks create --workflow-id dev --title x "+flags).code, flags)
	}
	assert.Empty(t, s.calls)
}
