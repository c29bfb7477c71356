// Package workflows holds the Temporal workflows, and the relay that starts and signals them.
// Postgres is the record: a signal only wakes a workflow, which then reads where things stand.
// Histories are readable, so they carry ids and never secrets, prompts or a task's text.
package workflows

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"cadence/activities"
	"cadence/api/op"
	"cadence/internal/engine"
)

// The signals that wake a lease's workflow.
const (
	changedSignal   = "changed"
	heartbeatSignal = engine.HeartbeatSignal
)

// recheckAfterError is how soon the record is read again when the database did not answer.
const recheckAfterError = 2 * time.Second

// steps names activities for workflow code, which never calls them itself.
var steps *activities.Activities

// LeaseID returns the id of a lease's Temporal workflow.
func LeaseID(id int64) string { return fmt.Sprint("lease-", id) }

// LeaseInput starts a lease's workflow, and carries it on into a new run.
type LeaseInput struct {
	LeaseID int64
	// Shown is the state that the workflow's search attributes show.
	Shown op.LeaseState
	// RuntimeQueue is where the lease's present container runs, if it has one.
	RuntimeQueue string
}

type lease struct {
	LeaseInput
	standing engine.Standing
	// attending is true while a container is being looked after.
	attending bool
	// woken is set by anything that may have changed the record.
	woken bool
}

// Lease is the life of one lease: it looks at the record, attends to the container if there is one,
// and sleeps until a signal or the next alarm: the cap, silence, a cancel's deadline or a
// deferral's end. It returns the state in which the lease ended.
func Lease(ctx workflow.Context, in LeaseInput) (op.LeaseState, error) {
	l := &lease{LeaseInput: in}
	l.wakeOn(ctx, changedSignal)
	l.wakeOn(ctx, heartbeatSignal)
	for {
		l.woken = false
		checked, err := l.check(ctx)
		switch {
		case err != nil:
			l.standing.NextAlarmIn = recheckAfterError
		case checked.Missing:
			return "", temporal.NewNonRetryableApplicationError("the database has no such lease", "missing", nil)
		default:
			l.standing = checked.Standing
			if err := l.show(ctx); err != nil || l.standing.Finished() {
				return l.standing.State, err
			}
			if l.standing.HasContainer && !l.attending {
				l.attend(ctx, checked.RuntimeQueue)
			}
		}
		if err := l.sleep(ctx); err != nil {
			return l.standing.State, err
		}
		// A new run begins by reading the record, so a signal that this one drops is not missed.
		if workflow.GetInfo(ctx).GetContinueAsNewSuggested() {
			return l.standing.State, workflow.NewContinueAsNewError(ctx, Lease, l.LeaseInput)
		}
	}
}

func (l *lease) wakeOn(ctx workflow.Context, signal string) {
	workflow.Go(ctx, func(ctx workflow.Context) {
		for signals := workflow.GetSignalChannel(ctx, signal); signals.Receive(ctx, nil); {
			l.woken = true
		}
	})
}

// check is a local activity because it is one short database step, and most of a lease's cost.
func (l *lease) check(ctx workflow.Context) (checked activities.Checked, err error) {
	ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		StartToCloseTimeout: 30 * time.Second, RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 1},
	})
	err = workflow.ExecuteLocalActivity(ctx, "CheckLease", l.LeaseID).Get(ctx, &checked)
	return checked, err
}

func (l *lease) sleep(ctx workflow.Context) error {
	woken := func() bool { return l.woken }
	if l.standing.NextAlarmIn == 0 {
		return workflow.Await(ctx, woken)
	}
	ctx, cancelTimer := workflow.WithCancel(ctx)
	defer cancelTimer()
	_, err := workflow.AwaitWithOptions(ctx, workflow.AwaitOptions{
		Timeout: l.standing.NextAlarmIn, TimerOptions: workflow.TimerOptions{Summary: l.standing.NextAlarm},
	}, woken)
	return err
}

// show tells the Temporal UI where the lease stands.
func (l *lease) show(ctx workflow.Context) error {
	workflow.SetCurrentDetails(ctx, fmt.Sprintf("**%s** (dispatched %d times)", l.standing.State, l.standing.Attempt))
	if l.Shown == l.standing.State {
		return nil
	}
	l.Shown = l.standing.State
	return workflow.UpsertTypedSearchAttributes(ctx, stateAttribute.ValueSet(string(l.Shown)))
}
