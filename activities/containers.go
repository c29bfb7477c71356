package activities

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v7"

	"cadence/internal/engine"
	"cadence/internal/retry"
	"cadence/internal/runtime"
)

// enginePatience is how long a container engine that does not answer is retried.
const enginePatience = 2 * time.Minute

// SpinUp starts a worker's containers, or fails its lease with the reason that it cannot.
func (a *Activities) SpinUp(ctx context.Context, worker runtime.Worker) error {
	defer keepAlive(ctx)()
	wanted, stop := a.whileWanted(ctx, worker)
	defer stop()

	spec, err := a.Engine.ContainerSpec(ctx, worker)
	if err == nil && spec != nil {
		err = a.start(wanted, *spec)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if cause, definite := errors.AsType[*runtime.Refusal](err); definite {
		return a.Engine.SpinUpFailed(ctx, worker, cause)
	}
	if err != nil {
		return err
	}
	return a.Engine.WorkerStarted(ctx, worker)
}

// start gives a *runtime.Refusal for any failure, once retrying is of no more use.
func (a *Activities) start(ctx context.Context, spec runtime.Spec) error {
	_, err := retry.Do(ctx, func() (struct{}, error) {
		err := a.Runtime.Start(ctx, spec)
		if _, definite := errors.AsType[*runtime.Refusal](err); definite {
			return struct{}{}, backoff.Permanent(err)
		}
		if err != nil && ctx.Err() == nil {
			a.Engine.Log.WarnContext(ctx, "starting a worker failed; trying again", "lease_id", spec.LeaseID, "error", err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(3*time.Second)), backoff.WithMaxElapsedTime(enginePatience))
	if _, definite := errors.AsType[*runtime.Refusal](err); err == nil || definite {
		return err
	}
	return &runtime.Refusal{Reason: "the container engine did not start the worker within two minutes: " + err.Error()}
}

// whileWanted returns a context that ends with the worker's turn, so that a long pull is given up.
func (a *Activities) whileWanted(ctx context.Context, worker runtime.Worker) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	waiter := a.Engine.Bus.Subscribe(engine.LeaseTopic(worker.LeaseID))
	go func() {
		defer waiter.Close()
		for waiter.Wait(ctx, 2*time.Second) {
			if wanted, err := a.Engine.WorkerWanted(ctx, worker); err == nil && !wanted {
				cancel()
			}
		}
	}()
	return ctx, cancel
}

// AwaitExit waits for a worker's container to stop, and ends its lease if no report came first.
func (a *Activities) AwaitExit(ctx context.Context, worker runtime.Worker) error {
	defer keepAlive(ctx)()
	exit, err := a.Runtime.Wait(ctx, worker)
	if err != nil {
		return err
	}
	return a.Engine.WorkerExited(ctx, worker, exit)
}

// TearDown stops and removes the containers of a worker whose turn is over, and frees its room.
func (a *Activities) TearDown(ctx context.Context, worker runtime.Worker) error {
	defer keepAlive(ctx)()
	teardown, err := a.Engine.Teardown(ctx, worker)
	if err != nil || teardown == nil {
		return err
	}
	return a.tearDown(ctx, worker, teardown)
}

func (a *Activities) tearDown(ctx context.Context, worker runtime.Worker, teardown *engine.Teardown) error {
	// Room is not held for a worker that never started, since the engine may never answer. Its
	// token is dead, so whatever was made of it can do no work, and is removed later as an orphan.
	if err := a.Runtime.Stop(ctx, worker, teardown.Stop); err != nil && teardown.Started {
		return err
	}
	return a.Engine.WorkerStopped(ctx, worker)
}

// RemoveOrphans removes the containers that no lease is looking after, and those kept for
// debugging once their hour is up. Each server runs it for its own runtime.
func (a *Activities) RemoveOrphans(ctx context.Context) error {
	workers, err := a.Runtime.List(ctx)
	for _, worker := range workers {
		teardown, failure := a.Engine.Teardown(ctx, worker)
		if teardown != nil && teardown.Overdue {
			failure = a.tearDown(ctx, worker, teardown)
		}
		err = errors.Join(err, failure)
	}
	return err
}
