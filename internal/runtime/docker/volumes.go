package docker

import (
	"context"
	"crypto/rand"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"

	"cadence/internal/runtime"
)

func (r *Runtime) volumePrefix(worker runtime.Worker) string { return r.name(worker) + ".volume-" }

// nameVolumes gives the volumes that a container's image declares names that say whose they are.
// An engine that stops while it creates a container leaves its volumes with no container to lead to them.
func (r *Runtime) nameVolumes(ctx context.Context, worker runtime.Worker, options client.ContainerCreateOptions) error {
	image, err := r.engine.ImageInspect(ctx, options.Config.Image)
	if err != nil || image.Config == nil {
		return err
	}
	mounts := &options.HostConfig.Mounts
	for target := range image.Config.Volumes {
		target = path.Join("/", target)
		if !slices.ContainsFunc(*mounts, func(m mount.Mount) bool { return m.Target == target }) {
			*mounts = append(*mounts, mount.Mount{
				// New for each try, since an earlier one may have been filled only in part.
				Type: mount.TypeVolume, Source: r.volumePrefix(worker) + rand.Text()[:8], Target: target,
				VolumeOptions: &mount.VolumeOptions{Labels: r.labels(worker)},
			})
		}
	}
	return nil
}

// removeVolumes goes by name, because the engine stores a volume's labels only after it has made it.
func (r *Runtime) removeVolumes(ctx context.Context, worker runtime.Worker, keepUsed bool) error {
	prefix := r.volumePrefix(worker)
	volumes, err := r.engine.VolumeList(ctx, client.VolumeListOptions{Filters: client.Filters{}.Add("name", prefix)})
	if err != nil {
		return fmt.Errorf("list volumes: %w", err)
	}
	for _, volume := range volumes.Items {
		if !strings.HasPrefix(volume.Name, prefix) {
			continue
		}
		_, err := r.engine.VolumeRemove(ctx, volume.Name, client.VolumeRemoveOptions{})
		if unlessGone(err) != nil && (!keepUsed || !errdefs.IsConflict(err)) {
			return fmt.Errorf("remove the volume %s: %w", volume.Name, err)
		}
	}
	return nil
}
