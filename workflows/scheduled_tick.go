package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// ScheduledTick is what a scheduled rule's Temporal Schedule starts. It retries for as long as the
// database is away; the one run that then succeeds stands for every time that has come meanwhile.
func ScheduledTick(ctx workflow.Context, ruleID int64) error {
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 30 * time.Second, RetryPolicy: &temporal.RetryPolicy{MaximumInterval: 10 * time.Second},
	}), steps.Tick, ruleID, workflow.Now(ctx)).Get(ctx, nil)
}
