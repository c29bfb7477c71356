package docker

import (
	"context"
	"errors"
	"fmt"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"golang.org/x/sync/errgroup"

	"cadence/internal/runtime"
	"cadence/internal/worker/tunnel/wire"
)

// Start implements runtime.Runtime. A worker's container does nothing until it is handed its token,
// which is the last step. So all containers can start side by side, and a refusal can remove them
// without losing any work.
func (r *Runtime) Start(ctx context.Context, spec runtime.Spec) error {
	release, err := r.turns.take(ctx, spec.Worker)
	if err != nil {
		return err
	}
	defer release()

	if begun, err := r.hasBegun(ctx, spec.Worker); begun || err != nil {
		return err
	}
	err = r.bringUp(ctx, spec)
	if _, refused := errors.AsType[*runtime.Refusal](err); refused {
		if err := r.remove(ctx, spec.Worker, false); err != nil {
			r.config.Logger.Warn("cannot remove a refused worker", "lease", spec.LeaseID, "error", err)
		}
	}
	return err
}

// hasBegun reports whether an earlier call has left nothing to do: the worker is at work, or over.
func (r *Runtime) hasBegun(ctx context.Context, worker runtime.Worker) (bool, error) {
	main, err := r.inspect(ctx, r.name(worker))
	switch {
	case errdefs.IsNotFound(err):
		return false, nil
	case err != nil:
		return false, err
	case main.State.Status == container.StateCreated:
		return false, nil
	}
	answer, err := r.tunnels.greet(ctx, main.ID, wire.Greeting{})
	if errors.Is(err, errNotRunning) {
		return true, nil
	}
	return answer.Working, err
}

// site is what a worker's containers have in common.
type site struct {
	worker    runtime.Worker
	networkID string
	volume    string
	hostCPUs  int64
}

func (r *Runtime) bringUp(ctx context.Context, spec runtime.Spec) error {
	at, err := r.prepare(ctx, spec)
	if err != nil {
		return err
	}

	// One failure does not cancel the other steps: the engine would finish them unseen, after the
	// clean-up had looked.
	var steps errgroup.Group
	var mainID string
	steps.Go(func() (err error) {
		if mainID, err = r.run(ctx, spec.Worker, r.mainContainer(at, spec), nil); err == nil {
			r.tunnels.keep(mainID)
		}
		return err
	})
	for _, sidecar := range spec.Sidecars {
		steps.Go(func() error { return r.runSidecar(ctx, at, sidecar) })
	}
	if err := steps.Wait(); err != nil {
		return err
	}
	return r.handOver(ctx, mainID, spec)
}

// prepare gets all that must exist before a container can be created.
func (r *Runtime) prepare(ctx context.Context, spec runtime.Spec) (site, error) {
	at := site{worker: spec.Worker}
	var steps errgroup.Group
	steps.Go(func() (err error) {
		at.networkID, err = r.ensureNetwork(ctx, spec.Worker, 1+len(spec.Sidecars))
		return err
	})
	steps.Go(func() (err error) {
		at.hostCPUs, err = r.countCPUs(ctx)
		return err
	})
	steps.Go(func() (err error) {
		if err := r.ensureImage(ctx, spec.Image); err != nil {
			return err
		}
		at.volume, err = r.binary.ensure(ctx, func(binary mount.Mount) (string, error) { return r.createInstaller(ctx, spec, binary) })
		return err
	})
	for _, sidecar := range spec.Sidecars {
		steps.Go(func() error { return r.ensureImage(ctx, sidecar.Image) })
	}
	err := steps.Wait()
	return at, err
}

// handOver gives the worker its token, which sets it to work.
func (r *Runtime) handOver(ctx context.Context, mainID string, spec runtime.Spec) error {
	answer, err := r.tunnels.greet(ctx, mainID, wire.Greeting{Token: spec.Token})
	switch {
	case errors.Is(err, errNotRunning):
		return r.explainEarlyExit(ctx, mainID)
	case err != nil:
		return fmt.Errorf("hand the worker its token: %w", err)
	case answer.NoShell:
		return runtime.Refuse("The image %s has no /bin/sh. Use an image that has a shell.", spec.Image)
	}
	return nil
}

func (r *Runtime) explainEarlyExit(ctx context.Context, mainID string) error {
	exit, err := r.waitFor(ctx, mainID)
	if err != nil || exit.Code == 0 {
		return err // Another server ran or removed it meanwhile, as Wait will tell.
	}
	return runtime.Refuse("The worker's container %s before its work began. Check its memory limit, and that the "+
		"cadence binary is built for the Docker host's processor.%s", exit.Describe(), r.lastWords(ctx, mainID, nil))
}
