package workflows

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
)

// Any Temporal workflow may be open during an upgrade, so today's code must replay saved histories of each.
func TestSavedHistoriesReplay(t *testing.T) {
	if *recordHistories {
		recordMissingHistories(t)
	}
	// Detection would take a second without the processor for a deadlock.
	replayer, err := worker.NewWorkflowReplayerWithOptions(worker.WorkflowReplayerOptions{DisableDeadlockDetection: true})
	require.NoError(t, err)
	withoutHistory := map[string]bool{}
	for _, workflow := range temporalWorkflows {
		replayer.RegisterWorkflow(workflow)
		withoutHistory[typeName(workflow)] = true
	}
	files, err := filepath.Glob(historyFile("*"))
	require.NoError(t, err)
	for _, file := range files {
		saved, err := os.ReadFile(file)
		require.NoError(t, err)
		history, err := client.HistoryFromJSON(bytes.NewReader(saved), client.HistoryJSONOptions{})
		require.NoError(t, err, file)
		require.NoError(t, replayer.ReplayWorkflowHistory(silent, history), file)
		delete(withoutHistory, history.Events[0].GetWorkflowExecutionStartedEventAttributes().GetWorkflowType().GetName())
	}
	assert.Empty(t, withoutHistory, "give each a script in record_test.go, and run this test with -record-histories")
}

func historyFile(name string) string { return filepath.Join("testdata", name+".json") }

// typeName is what Temporal calls a workflow function.
func typeName(workflow any) string {
	_, name, _ := strings.CutLast(runtime.FuncForPC(reflect.ValueOf(workflow).Pointer()).Name(), ".")
	return name
}
