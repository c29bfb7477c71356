package workflows

import (
	"context"
	"errors"
	"flag"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/worker"

	"cadence/internal/engine"
	"cadence/internal/notify"
)

var recordHistories = flag.Bool("record-histories", false, "save in testdata the history of each script that has none")

// script leads a Temporal workflow down its branches, by answering its activities one after another.
type script struct {
	workflow any
	args     []any
	answers  []answer
}

type answer struct {
	result any
	err    error
	// A signal can come while the activity runs, or in the pause that follows it.
	signalDuring, signalAfter bool
}

var (
	subject = []any{int64(1)}
	away    = answer{err: errors.New("the database is away")}
)

// scripts are named after their files. Leases' histories come from the end-to-end tests.
var scripts = map[string]script{
	"sentinel_sweep":         {SentinelSweep, nil, []answer{{}}},
	"lease_sweep":            {LeaseSweep, nil, []answer{{}}},
	"lease_sweep_failed":     {LeaseSweep, nil, []answer{away}},
	"housekeeping":           {Housekeeping, nil, []answer{{}}},
	"scheduled_tick_retried": {ScheduledTick, subject, []answer{away, {}}},
	"webhook_paused_and_woken": {WebhookDelivery, subject, []answer{
		away,
		{result: notify.Progress{Wait: time.Second}},
		{result: notify.Progress{Wait: time.Hour}, signalAfter: true},
		{result: notify.Progress{Wait: time.Hour}, signalDuring: true},
		{result: notify.Progress{Done: true}, signalDuring: true},
		{result: notify.Progress{Done: true}},
	}},
	"github_paused_and_woken": {GitHubConnection, subject, []answer{
		away,
		{result: engine.SyncProgress{}},
		{result: engine.SyncProgress{Wait: syncGap + time.Second}},
		{result: engine.SyncProgress{Wait: time.Hour}, signalAfter: true},
		{result: engine.SyncProgress{Wait: time.Hour}, signalDuring: true},
		{result: engine.SyncProgress{Gone: true}, signalDuring: true},
		{result: engine.SyncProgress{Gone: true}},
	}},
	"github_continued_as_new": {GitHubConnection, subject, slices.Repeat([]answer{{result: engine.SyncProgress{}}}, syncsPerRun)},
}

// recordMissingHistories replaces none, since a history stands for the version that made it.
func recordMissingHistories(t *testing.T) {
	connection := connectToNewTemporal(t)
	for name, script := range scripts {
		if _, err := os.Stat(historyFile(name)); err == nil {
			continue
		}
		recorded, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(script.play(t, connection, name))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(historyFile(name), recorded, 0o600))
	}
}

func (s script) play(t *testing.T, connection client.Client, id string) *history.History {
	answers := make(chan answer, len(s.answers))
	for _, answer := range s.answers {
		answers <- answer
	}
	signal := func() { assert.NoError(t, connection.SignalWorkflow(t.Context(), id, "", changedSignal, "")) }
	answerNext := func(context.Context, converter.EncodedValues) (any, error) {
		next := <-answers
		if next.signalDuring {
			signal()
		}
		if next.signalAfter {
			time.AfterFunc(2*syncGap, signal)
		}
		return next.result, next.err
	}
	for _, queue := range []string{taskQueue, webhookQueue} {
		player := worker.New(connection, queue, worker.Options{})
		player.RegisterWorkflow(s.workflow)
		player.RegisterDynamicActivity(answerNext, activity.DynamicRegisterOptions{})
		require.NoError(t, player.Start())
		defer player.Stop()
	}
	run, err := connection.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{ID: id, TaskQueue: taskQueue}, s.workflow, s.args...)
	require.NoError(t, err)
	var played history.History
	for events := connection.GetWorkflowHistory(t.Context(), id, run.GetRunID(), true, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		require.NoError(t, err)
		played.Events = append(played.Events, event)
	}
	require.Empty(t, answers, "%s ended before its script did", id)
	return &played
}
