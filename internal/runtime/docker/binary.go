package docker

import (
	"bytes"
	"context"
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"

	"cadence/internal/runtime"
)

// Where containers find the cadence binary.
const (
	binaryDir  = "/.cadence"
	binaryPath = binaryDir + "/cadence"
)

// binaryMode lets others run the binary but not read it. The kernel then shields such a process
// from tracing from its first instruction, which keeps the work out of a link's traffic.
const binaryMode = 0o711

// binaryVolume keeps the cadence binary in a volume that all of an install's workers share. Unlike a
// bind mount, a volume also works on an engine that cannot see the server's files.
type binaryVolume struct {
	engine  *client.Client
	install string
	path    string

	turn   turns[struct{}]
	filled string // the volume's name, once it is known to hold the binary
}

func binaryMount(volume string, readOnly bool) mount.Mount {
	return mount.Mount{
		Type:          mount.TypeVolume,
		Source:        volume,
		Target:        binaryDir,
		ReadOnly:      readOnly,
		VolumeOptions: &mount.VolumeOptions{NoCopy: true}, // An image must not seed what others will run.
	}
}

// ensure returns the volume's name. The engine writes to a volume only by way of a container, so
// filling it needs one, which createInstaller makes with the given mount.
func (b *binaryVolume) ensure(ctx context.Context, createInstaller func(mount.Mount) (id string, err error)) (string, error) {
	release, err := b.turn.take(ctx, struct{}{})
	if err != nil {
		return "", err
	}
	defer release()

	if b.filled != "" {
		// A prune may have taken the volume, and a mount then brings it back empty and unlabelled.
		found, err := b.engine.VolumeInspect(ctx, b.filled, client.VolumeInspectOptions{})
		if err == nil && found.Volume.Labels[runtime.LabelInstall] == b.install {
			return b.filled, nil
		}
		b.filled = ""
	}

	binary, err := readStaticBinary(b.path)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(binary)
	volume := fmt.Sprintf("cadence-%s-binary-%x", b.install, sum[:8])
	if err := b.fill(ctx, volume, binary, createInstaller); err != nil {
		return "", fmt.Errorf("put the cadence binary into the volume %s: %w", volume, err)
	}
	b.filled = volume
	b.removeOthers(ctx)
	return volume, nil
}

func (b *binaryVolume) labels() map[string]string {
	return map[string]string{runtime.LabelInstall: b.install}
}

func (b *binaryVolume) fill(ctx context.Context, volume string, binary []byte, createInstaller func(mount.Mount) (string, error)) error {
	if _, err := b.engine.VolumeCreate(ctx, client.VolumeCreateOptions{Name: volume, Labels: b.labels()}); err != nil {
		return err
	}
	installer, err := createInstaller(binaryMount(volume, false))
	if err != nil {
		return err
	}
	_, err = b.engine.ContainerStatPath(ctx, installer, client.ContainerStatPathOptions{Path: binaryPath})
	if errdefs.IsNotFound(err) {
		err = file{path: binaryPath, mode: binaryMode, content: binary}.copyTo(ctx, b.engine, installer)
	}
	return errors.Join(err, removeContainer(ctx, b.engine, installer))
}

// createInstaller borrows a worker's image and labels, so that its Stop will clear up after a crash.
func (r *Runtime) createInstaller(ctx context.Context, spec runtime.Spec, binary mount.Mount) (id string, err error) {
	options := client.ContainerCreateOptions{
		// The engine wants an entrypoint, though the container is never started.
		Config:     &container.Config{Image: spec.Image, Labels: r.containerLabels(spec.Worker, roleInstaller), Entrypoint: []string{binaryPath}},
		HostConfig: &container.HostConfig{NetworkMode: "none", Mounts: []mount.Mount{binary}},
	}
	if err := r.nameVolumes(ctx, spec.Worker, options); err != nil {
		return "", err
	}
	created, err := r.engine.ContainerCreate(ctx, options)
	return created.ID, err
}

// removeOthers drops the volumes of earlier binaries. The engine refuses for one that is in use,
// which is then left for the next server's start.
func (b *binaryVolume) removeOthers(ctx context.Context) {
	volumes, _ := b.engine.VolumeList(ctx, client.VolumeListOptions{Filters: labelled(b.labels())})
	for _, volume := range volumes.Items {
		if _, ofWorker := runtime.WorkerOf(volume.Labels); !ofWorker && volume.Name != b.filled {
			_, _ = b.engine.VolumeRemove(ctx, volume.Name, client.VolumeRemoveOptions{})
		}
	}
}

func readStaticBinary(path string) ([]byte, error) {
	const remedy = "Give the server one built with GOOS=linux and CGO_ENABLED=0."
	binary, err := os.ReadFile(path)
	if err != nil {
		return nil, runtime.Refuse("The server cannot read the cadence binary that it puts into containers (%v). %s", err, remedy)
	}
	program, err := elf.NewFile(bytes.NewReader(binary))
	if err != nil || slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return nil, runtime.Refuse("The cadence binary at %s is not a static Linux program, so it cannot run in every image. %s", path, remedy)
	}
	return binary, nil
}
