package docker

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"cadence/internal/runtime"
	"cadence/internal/worker/tunnel/wire"
)

// settleTime is how long a sidecar is watched for failing at once, before the work begins.
const settleTime = time.Second

func (r *Runtime) runSidecar(ctx context.Context, at site, sidecar runtime.Sidecar) error {
	argv, err := r.sidecarArgv(ctx, sidecar)
	if err != nil {
		return err
	}
	options := r.confined(at, roleSidecar, sidecar.Container, sidecar.Name)
	options.Name = r.name(at.worker) + "." + sidecar.Name
	options.Config.Entrypoint = argv
	for _, name := range slices.Sorted(maps.Keys(sidecar.Env)) {
		options.Config.Env = append(options.Config.Env, name+"="+sidecar.Env[name])
	}

	var secrets *file
	if len(sidecar.Secrets) > 0 {
		content, err := json.Marshal(sidecar.Secrets)
		if err != nil {
			return err
		}
		// Anyone in the container may read it, since the image chooses the user.
		secrets = &file{path: wire.SecretsFile, mode: 0o444, content: content}
		runCadence(options, at.volume, wire.ExecArgs(argv))
	}

	id, err := r.run(ctx, at.worker, options, secrets)
	if err != nil {
		return err
	}
	return r.settle(ctx, id, sidecar)
}

func (r *Runtime) sidecarArgv(ctx context.Context, sidecar runtime.Sidecar) ([]string, error) {
	if sidecar.Command != "" {
		return []string{"/bin/sh", "-c", sidecar.Command}, nil
	}
	image, err := r.engine.ImageInspect(ctx, sidecar.Image)
	if err != nil {
		return nil, fmt.Errorf("inspect the image %s: %w", sidecar.Image, err)
	}
	if image.Config == nil || len(image.Config.Entrypoint)+len(image.Config.Cmd) == 0 {
		return nil, runtime.Refuse("The image %s has no command of its own. Give the service %q a command.", sidecar.Image, sidecar.Name)
	}
	return slices.Concat(image.Config.Entrypoint, image.Config.Cmd), nil
}

// settle refuses a sidecar that fails within settleTime. One that succeeds may have been a set-up job.
func (r *Runtime) settle(ctx context.Context, id string, sidecar runtime.Sidecar) error {
	watch, cancel := context.WithTimeout(ctx, settleTime)
	defer cancel()
	exit, err := r.waitFor(watch, id)
	if err != nil && watch.Err() != nil {
		// A busy engine is slow to tell of an exit, but answers this only once it has dealt with one.
		found, inspectErr := r.inspect(ctx, id)
		if inspectErr != nil || found.State.Running {
			return unlessGone(inspectErr)
		}
		exit, err = exitOf(found.State), nil
	}
	if err != nil || exit.Code == 0 {
		return err
	}
	return runtime.Refuse("The service %q %s as soon as it started. Check its command, variables and size.%s",
		sidecar.Name, exit.Describe(), r.lastWords(ctx, id, sidecar.Secrets))
}
