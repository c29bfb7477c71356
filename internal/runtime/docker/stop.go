package docker

import (
	"context"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"golang.org/x/sync/errgroup"

	"cadence/internal/retry"
	"cadence/internal/runtime"
)

// Wait implements runtime.Runtime.
func (r *Runtime) Wait(ctx context.Context, worker runtime.Worker) (runtime.Exit, error) {
	return r.waitFor(ctx, r.name(worker))
}

func (r *Runtime) waitFor(ctx context.Context, name string) (runtime.Exit, error) {
	for {
		code, err := r.untilNotRunning(ctx, name)
		if errdefs.IsNotFound(err) {
			return runtime.Exit{Gone: true}, nil
		}
		if err != nil {
			return runtime.Exit{}, fmt.Errorf("wait for the container %s: %w", name, err)
		}
		stopped, err := r.inspect(ctx, name)
		switch {
		case errdefs.IsNotFound(err):
			return runtime.Exit{Code: code}, nil
		case err != nil:
			return runtime.Exit{}, err
		case stopped.State.Status != container.StateCreated && !stopped.State.Running:
			return exitOf(stopped.State), nil
		}
		pause(ctx, retryInterval) // It was not running because it had yet to start.
	}
}

func exitOf(state *container.State) runtime.Exit {
	return runtime.Exit{Code: state.ExitCode, OutOfMemory: state.OOMKilled}
}

func (r *Runtime) untilNotRunning(ctx context.Context, name string) (code int, err error) {
	wait := r.engine.ContainerWait(ctx, name, client.ContainerWaitOptions{Condition: container.WaitConditionNotRunning})
	select {
	case result := <-wait.Result:
		return int(result.StatusCode), nil
	case err := <-wait.Error:
		return 0, err
	}
}

// Stop implements runtime.Runtime. Sidecars outlive the supervisor, whose last hook may need them.
func (r *Runtime) Stop(ctx context.Context, worker runtime.Worker, how runtime.Stop) error {
	if err := r.halt(ctx, r.name(worker), how); err != nil {
		return fmt.Errorf("stop the container %s: %w", r.name(worker), err)
	}
	release, err := r.turns.take(ctx, worker)
	if err != nil {
		return err
	}
	defer release()
	if how.Keep { // A Start that was under way may have run the container since.
		if err := r.kill(ctx, r.name(worker)); err != nil {
			return fmt.Errorf("kill the container %s: %w", r.name(worker), err)
		}
	}
	return r.remove(ctx, worker, how.Keep)
}

// halt gives a container its grace, and then kills it.
func (r *Runtime) halt(ctx context.Context, name string, how runtime.Stop) error {
	if how.Interrupt {
		if err := r.signal(ctx, name, "TERM"); err != nil {
			return err
		}
	}
	grace, cancel := context.WithTimeout(ctx, how.Grace)
	defer cancel()
	if _, err := r.untilNotRunning(grace, name); err == nil || errdefs.IsNotFound(err) {
		return nil
	} else if grace.Err() == nil {
		return err // Trouble with the engine must not cut the grace short.
	}
	return r.kill(ctx, name)
}

func (r *Runtime) kill(ctx context.Context, name string) error {
	if err := r.signal(ctx, name, "KILL"); err != nil {
		return err
	}
	_, err := r.untilNotRunning(ctx, name)
	return unlessGone(err)
}

func (r *Runtime) signal(ctx context.Context, name, signal string) error {
	_, err := r.engine.ContainerKill(ctx, name, client.ContainerKillOptions{Signal: signal})
	if errdefs.IsConflict(err) {
		return nil // It is not running.
	}
	return unlessGone(err)
}

// remove takes away a worker's containers, then their volumes and its network.
func (r *Runtime) remove(ctx context.Context, worker runtime.Worker, keepMain bool) error {
	ours := labelled(r.labels(worker))
	containers, err := r.engine.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: ours})
	if err != nil {
		return fmt.Errorf("list containers: %w", err)
	}
	var removals errgroup.Group
	for _, item := range containers.Items {
		if !keepMain || item.Labels[LabelRole] != roleWorker {
			removals.Go(func() error { return removeContainer(ctx, r.engine, item.ID) })
		}
	}
	if err := removals.Wait(); err != nil {
		return err
	}
	if err := r.removeVolumes(ctx, worker, keepMain); err != nil {
		return err
	}

	_, err = retry.Do(ctx, func() (struct{}, error) {
		networks, err := r.engine.NetworkList(ctx, client.NetworkListOptions{Filters: ours})
		if err != nil {
			return struct{}{}, backoff.Permanent(err)
		}
		for _, item := range networks.Items {
			// Losing a race to remove a network is an error of no particular kind, hence the second look.
			if _, err := r.engine.NetworkRemove(ctx, item.ID, client.NetworkRemoveOptions{}); unlessGone(err) != nil {
				return struct{}{}, err
			}
		}
		return struct{}{}, nil
	}, patiently()...)
	if err != nil {
		return fmt.Errorf("remove the network %s: %w", r.name(worker), err)
	}
	return nil
}

func removeContainer(ctx context.Context, engine *client.Client, id string) error {
	_, err := retry.Do(ctx, func() (client.ContainerRemoveResult, error) {
		result, err := engine.ContainerRemove(ctx, id, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
		if errdefs.IsConflict(err) {
			return result, err // Another call is removing it.
		}
		return result, backoff.Permanent(unlessGone(err))
	}, patiently()...)
	if err != nil {
		return fmt.Errorf("remove the container %s: %w", id, err)
	}
	return nil
}

func unlessGone(err error) error {
	if errdefs.IsNotFound(err) {
		return nil
	}
	return err
}

// pause waits for a while, or until the context ends.
func pause(ctx context.Context, duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
}
