package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"cadence/activities"
)

const housekeepingInterval = 10 * time.Minute

var housekeepingSteps *activities.Housekeeping

// Housekeeping is the cron workflow that prunes old logs and deliveries.
func Housekeeping(ctx workflow.Context) error { return sweep(ctx, housekeepingSteps.Tidy) }
