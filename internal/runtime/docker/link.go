package docker

import (
	"context"
	"io"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/client"

	"cadence/internal/worker/tunnel/wire"
)

// linkUser is not the owner of the binary, so that binaryMode shields the link's process.
const linkUser = "65534:65534"

// link is the standard input and output of a process run in a worker's container. The engine logs
// none of it, and each link is a new stream, so nothing half-written outlives a broken one.
type link struct {
	exec   client.HijackedResponse
	stdout *io.PipeReader
}

func openLink(ctx context.Context, engine *client.Client, containerID string) (*link, error) {
	created, err := engine.ExecCreate(ctx, containerID, client.ExecCreateOptions{
		Cmd:          append([]string{binaryPath}, wire.LinkArgs()...),
		User:         linkUser,
		WorkingDir:   "/",
		Env:          []string{"GOMAXPROCS=1"}, // Its threads count against the container's limit.
		AttachStdin:  true,
		AttachStdout: true,
	})
	if err != nil {
		return nil, whyNoLink(ctx, engine, containerID, err)
	}
	attached, err := engine.ExecAttach(ctx, created.ID, client.ExecAttachOptions{})
	if err != nil {
		return nil, whyNoLink(ctx, engine, containerID, err)
	}
	stdout, unframed := io.Pipe()
	go func() {
		_, err := stdcopy.StdCopy(unframed, io.Discard, attached.Reader)
		unframed.CloseWithError(err)
	}()
	return &link{exec: attached.HijackedResponse, stdout: stdout}, nil
}

// whyNoLink looks at the container, because the engine's refusal to run a process in one that has
// stopped takes several forms.
func whyNoLink(ctx context.Context, engine *client.Client, containerID string, refusal error) error {
	found, err := engine.ContainerInspect(ctx, containerID, client.ContainerInspectOptions{})
	if errdefs.IsNotFound(err) || err == nil && !found.Container.State.Running {
		return errNotRunning
	}
	return refusal
}

func (l *link) Read(p []byte) (int, error)  { return l.stdout.Read(p) }
func (l *link) Write(p []byte) (int, error) { return l.exec.Conn.Write(p) }

func (l *link) Close() error {
	l.exec.Close()
	return l.stdout.Close()
}
