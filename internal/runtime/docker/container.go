package docker

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"

	"cadence/internal/retry"
	"cadence/internal/runtime"
	"cadence/internal/worker/tunnel/wire"
)

const (
	// minMillicpus is the least share that the engine accepts.
	minMillicpus = 10
	// retryInterval paces calls that wait for the engine to finish what another call began.
	retryInterval = 100 * time.Millisecond
	// rivalPatience is how long such a call goes on waiting.
	rivalPatience = 30 * time.Second
)

// confined describes a container with the limits that workers and sidecars share.
func (r *Runtime) confined(at site, role string, size runtime.Container, aliases ...string) client.ContainerCreateOptions {
	return client.ContainerCreateOptions{
		Config: &container.Config{
			Image:       size.Image,
			Labels:      r.containerLabels(at.worker, role),
			Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
		},
		HostConfig: &container.HostConfig{
			NetworkMode: container.NetworkMode(at.networkID),
			Init:        new(true),
			SecurityOpt: []string{"no-new-privileges"},
			CapDrop:     []string{"NET_RAW"}, // Forged packets could get round the network's bounds.
			LogConfig: container.LogConfig{
				Type:   "json-file",
				Config: map[string]string{"max-size": "5m", "max-file": "2"},
			},
			NanoCPUs:   nanoCPUs(size.Millicpus, at.hostCPUs),
			Memory:     size.MemoryBytes,
			MemorySwap: size.MemoryBytes, // Memory and swap together, so no swap.
			PidsLimit:  new(r.config.MaxProcesses),
		},
		NetworkingConfig: &network.NetworkingConfig{
			EndpointsConfig: map[string]*network.EndpointSettings{at.networkID: {Aliases: aliases}},
		},
	}
}

func (r *Runtime) mainContainer(at site, spec runtime.Spec) client.ContainerCreateOptions {
	main := r.confined(at, roleWorker, spec.Container)
	main.Name = r.name(at.worker)
	main.Config.StopSignal = "SIGTERM"
	runCadence(main, at.volume, wire.SuperviseArgs(spec.LeaseID, r.config.WorkerURL))
	return main
}

// runCadence makes a container run the cadence binary in place of its image's entrypoint and command.
func runCadence(options client.ContainerCreateOptions, volume string, args []string) {
	options.Config.Entrypoint, options.Config.Cmd = []string{binaryPath}, args
	options.HostConfig.Mounts = []mount.Mount{binaryMount(volume, true)}
}

// nanoCPUs fits a share to what the engine accepts. Zero stays zero, which is no limit.
func nanoCPUs(millicpus, hostCPUs int64) int64 {
	if millicpus == 0 {
		return 0
	}
	return min(max(millicpus, minMillicpus), hostCPUs*1000) * 1e6
}

func (r *Runtime) countCPUs(ctx context.Context) (int64, error) {
	if known := r.hostCPUs.Load(); known > 0 {
		return known, nil
	}
	result, err := r.engine.Info(ctx, client.InfoOptions{})
	if err != nil {
		return 0, fmt.Errorf("ask the Docker engine for its size: %w", err)
	}
	r.hostCPUs.Store(int64(result.Info.NCPU))
	return int64(result.Info.NCPU), nil
}

// run creates a container or adopts the one of that name, and starts it unless it has been started
// before. If there is a file, it is put in first.
func (r *Runtime) run(ctx context.Context, worker runtime.Worker, options client.ContainerCreateOptions, file *file) (string, error) {
	if err := r.nameVolumes(ctx, worker, options); err != nil {
		return "", fmt.Errorf("inspect the image %s: %w", options.Config.Image, err)
	}
	found, err := r.createOrAdopt(ctx, options)
	if err == nil && found.fresh && file != nil {
		err = file.copyTo(ctx, r.engine, found.id)
	}
	if err == nil && found.fresh {
		_, err = r.engine.ContainerStart(ctx, found.id, client.ContainerStartOptions{})
	}
	switch {
	case err == nil:
		return found.id, nil
	case errdefs.IsInvalidArgument(err) || mentions(err, "unable to find user", "unable to find group"):
		return "", runtime.Refuse("Docker cannot run the image %s as it is set up. Change the image or its size. Docker said: %v",
			options.Config.Image, err)
	default:
		return "", fmt.Errorf("start the container %s: %w", options.Name, err)
	}
}

type adoption struct {
	id    string
	fresh bool // never started
}

func (r *Runtime) createOrAdopt(ctx context.Context, options client.ContainerCreateOptions) (adoption, error) {
	return retry.Do(ctx, func() (adoption, error) {
		created, err := r.engine.ContainerCreate(ctx, options)
		if !errdefs.IsConflict(err) {
			return adoption{id: created.ID, fresh: true}, backoff.Permanent(err)
		}
		existing, err := r.inspect(ctx, options.Name)
		switch {
		case errdefs.IsNotFound(err):
			return adoption{}, err // The name is taken some time before the container can be seen.
		case err != nil:
			return adoption{}, backoff.Permanent(err)
		}
		return adoption{id: existing.ID, fresh: existing.State.Status == container.StateCreated}, nil
	}, patiently()...)
}

func patiently() []backoff.RetryOption {
	return []backoff.RetryOption{
		backoff.WithBackOff(backoff.NewConstantBackOff(retryInterval)),
		backoff.WithMaxElapsedTime(rivalPatience),
	}
}

func (r *Runtime) inspect(ctx context.Context, name string) (container.InspectResponse, error) {
	result, err := r.engine.ContainerInspect(ctx, name, client.ContainerInspectOptions{})
	if err != nil {
		return container.InspectResponse{}, fmt.Errorf("inspect the container %s: %w", name, err)
	}
	return result.Container, nil
}

// lastWords is the end of a stopped container's output with the secrets masked, to follow a
// sentence. It is empty if there is none to be had.
func (r *Runtime) lastWords(ctx context.Context, id string, secrets map[string]string) string {
	// All of the log is read, which the engine bounds: a secret cut in two would not be recognised.
	logs, err := r.engine.ContainerLogs(ctx, id, client.ContainerLogsOptions{ShowStdout: true, ShowStderr: true})
	if err != nil {
		return ""
	}
	defer logs.Close()
	var output strings.Builder
	if _, err := stdcopy.StdCopy(&output, &output, logs); err != nil || output.Len() == 0 {
		return ""
	}
	return runtime.LastWords(output.String(), secrets)
}

// mentions is for the causes that the engine gives no status code of their own.
func mentions(err error, phrases ...string) bool {
	text := strings.ToLower(err.Error())
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
