package workflows

import (
	"cmp"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"cadence/internal/runtime"
)

// attend looks after one dispatch's container, beside the lease's timers, from spin-up to teardown.
func (l *lease) attend(ctx workflow.Context, offeredQueue string) {
	l.attending, l.RuntimeQueue = true, cmp.Or(l.RuntimeQueue, offeredQueue)
	worker := runtime.Worker{LeaseID: l.LeaseID, Attempt: l.standing.Attempt}
	turnIsOver := func() bool { return !l.standing.State.Working() || l.standing.Attempt != worker.Attempt }

	// These steps are retried until they succeed, so their only error is this workflow's cancellation.
	workflow.Go(ctx, func(ctx workflow.Context) {
		if !turnIsOver() && !l.standing.WorkerStarted {
			_ = l.containerStep(ctx, steps.SpinUp, worker, 10*time.Second).Get(ctx, nil)
			l.woken = true
		}
		if !turnIsOver() {
			// An exit without a report ends the lease in the record, which is what ends this wait.
			watching, stopWatching := workflow.WithCancel(ctx)
			l.containerStep(watching, steps.AwaitExit, worker, 30*time.Second)
			_ = workflow.Await(ctx, turnIsOver)
			stopWatching()
		}
		_ = l.containerStep(ctx, steps.TearDown, worker, 10*time.Second).Get(ctx, nil)
		l.attending, l.RuntimeQueue, l.woken = false, "", true
	})
}

// containerStep runs an activity where the container is. It is taken up again after that much
// silence from the server that was running it.
func (l *lease) containerStep(ctx workflow.Context, step any, worker runtime.Worker, silence time.Duration) workflow.Future {
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: l.RuntimeQueue, StartToCloseTimeout: 7 * 24 * time.Hour, HeartbeatTimeout: silence,
		RetryPolicy: &temporal.RetryPolicy{MaximumInterval: 5 * time.Second},
	}), step, worker)
}
