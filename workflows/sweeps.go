package workflows

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// sweepQueue keeps the sweeps from waiting behind the backlog of leases whose alarms they are to catch.
const sweepQueue = "cadence-sweeps"

// sweepTimeout keeps a stuck run from making its cron workflow skip ticks for ever.
const sweepTimeout = 5 * time.Minute

// sweepSilence is how soon a sweep is given up when the server that was running it has gone.
const sweepSilence = 15 * time.Second

// SentinelSweep is the cron workflow that runs the sentinel over the tasks that are due.
func SentinelSweep(ctx workflow.Context) error { return sweep(ctx, steps.SweepTasks) }

// LeaseSweep is the cron workflow that enforces overdue alarms and restarts lost leases.
func LeaseSweep(ctx workflow.Context) error { return sweep(ctx, steps.SweepLeases) }

// sweep does not retry, since the next tick does.
func sweep(ctx workflow.Context, step any) error {
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: sweepTimeout, HeartbeatTimeout: sweepSilence,
		RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 1},
	}), step).Get(ctx, nil)
}

// startSweep replaces the cron workflow, so that this server's interval takes effect.
func (s *Service) startSweep(ctx context.Context, id string, sweep any, every time.Duration) error {
	_, err := s.Client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: id, TaskQueue: sweepQueue, CronSchedule: fmt.Sprint("@every ", every), WorkflowRunTimeout: sweepTimeout,
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING,
	}, sweep)
	return err
}
