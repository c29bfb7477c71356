package workflows

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"cadence/activities"
	"cadence/db"
	"cadence/internal/engine"
)

const (
	// syncsPerRun keeps a connection's Temporal history short.
	syncsPerRun = 100
	// syncGap gathers a burst of wake-ups into one sync.
	syncGap = 2 * time.Second
)

var githubSteps *activities.GitHub

// GitHubConnection syncs a workflow's connection on a timer, and sooner when signalled, until it is
// deleted. The record says when GitHub must be left alone, so no signal cuts a rate limit short.
func GitHubConnection(ctx workflow.Context, workflowID int64) error {
	changes := workflow.GetSignalChannel(ctx, changedSignal)
	// Temporal retries only our own faults. The record paces GitHub's.
	syncing := workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: webhookQueue, StartToCloseTimeout: engine.SyncTimeout + time.Minute, HeartbeatTimeout: 30 * time.Second,
		RetryPolicy: &temporal.RetryPolicy{MaximumInterval: time.Minute},
	})
	for range syncsPerRun {
		for changes.Len() > 0 {
			changes.ReceiveAsync(nil)
		}
		var progress engine.SyncProgress
		if err := workflow.ExecuteActivity(syncing, githubSteps.SyncGitHub, workflowID).Get(ctx, &progress); err != nil {
			return err
		}
		if progress.Gone && changes.Len() == 0 {
			return nil
		}
		if err := workflow.Sleep(ctx, syncGap); err != nil {
			return err
		}
		if progress.Wait > syncGap {
			changes.ReceiveWithTimeout(ctx, progress.Wait-syncGap, nil)
		}
	}
	// The next run begins with a sync, which answers any signal that this one leaves.
	return workflow.NewContinueAsNewError(ctx, GitHubConnection, workflowID)
}

func (s *Service) wakeGitHub(ctx context.Context, message db.OutboxNextRow) error {
	_, err := s.Client.SignalWithStartWorkflow(ctx, fmt.Sprint("github-connection-", message.SubjectID), changedSignal, message.Signal,
		client.StartWorkflowOptions{TaskQueue: taskQueue}, GitHubConnection, message.SubjectID)
	return err
}
