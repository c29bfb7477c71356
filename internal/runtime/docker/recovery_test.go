package docker_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/internal/runtime"
	"cadence/internal/runtime/docker"
	"cadence/internal/runtime/docker/dockertest"
	"cadence/internal/runtime/runtimetest"
)

func TestStartCarriesOnFromAnyStep(t *testing.T) {
	t.Parallel()
	// The network, four for the binary, two for the worker, four for the sidecar and two for the link.
	const steps = 13
	for step := range int32(steps) {
		t.Run(fmt.Sprint("killed at step ", step+1), func(t *testing.T) {
			install, server := setUp(t)
			w := server.Worker(install.engine.Busybox(t))
			w.Spec.Sidecars = []runtime.Sidecar{{
				Container: w.Spec.Container, Name: "check", Command: `test "$KEY" = right`, Secrets: map[string]string{"KEY": "right"},
			}}

			line := newProxy(t, install)
			line.changesLeft.Store(step + 1)
			doomed := *install
			doomed.config.Host = line.host
			killed, end := doomed.Server(t)
			err := killed.Start(t.Context(), w.Spec)
			require.Error(t, err)
			assert.NotErrorAs(t, err, new(*runtime.Refusal))
			end()

			next, _ := install.Server(t)
			require.NoError(t, next.Start(t.Context(), w.Spec))
			assert.Equal(t, "working", w.Run(t, "echo working"))
			assert.Equal(t, 1, w.Begun())
			assert.Equal(t, 1, strings.Count(strings.Join(install.Leftovers(t), "\n"), "network "))
			require.NoError(t, next.Stop(t.Context(), w.Spec.Worker, runtime.Stop{}))
			assert.Empty(t, install.Leftovers(t))
		})
	}
}

// An engine that stops while it creates a container leaves the same as one whose container is removed without its volumes.
func TestVolumesThatHaveLostTheirContainersAreFoundAndRemoved(t *testing.T) {
	install, server := setUp(t)
	rt, _ := install.Server(t)
	w := server.Worker(install.engine.Import(t, dockertest.Image{Changes: []string{"VOLUME /data/"}}))
	w.Spec.Sidecars = []runtime.Sidecar{{Container: w.Spec.Container, Name: "store", Command: "sleep 600"}}
	require.NoError(t, rt.Start(t.Context(), w.Spec))

	var volumes []string
	for _, name := range []string{"", ".store"} {
		name = w.Spec.Name(install.config.Install) + name
		found, err := install.engine.ContainerInspect(t.Context(), name, client.ContainerInspectOptions{})
		require.NoError(t, err)
		for _, point := range found.Container.Mounts {
			if point.Destination == "/data" {
				volumes = append(volumes, point.Name)
			}
		}
		_, err = install.engine.ContainerRemove(t.Context(), name, client.ContainerRemoveOptions{Force: true})
		require.NoError(t, err)
	}
	require.Len(t, volumes, 2)
	require.Subset(t, install.engine.Volumes(t, install.config.Install), volumes)

	require.NoError(t, rt.Stop(t.Context(), w.Spec.Worker, runtime.Stop{}))
	assert.Len(t, install.engine.Volumes(t, install.config.Install), 1, "only the binary's is left")
}

func TestTunnelRecoversFromACutInTheMiddleOfAFrame(t *testing.T) {
	install, server := setUp(t)
	line := newProxy(t, install)
	install.config.Host = line.host
	rt, _ := install.Server(t)
	w := server.Worker(install.engine.Busybox(t))
	require.NoError(t, rt.Start(t.Context(), w.Spec))

	line.bytesLeft.Store(1 << 20)
	w.Send(t, "cat /bin/busybox /bin/busybox; echo -n tunnel''traffic")
	require.Eventually(t, line.isDown, runtimetest.Patience, 10*time.Millisecond)
	line.mend()

	output := w.Output(t)
	twice, whole := strings.CutSuffix(output, "tunneltraffic")
	require.True(t, whole)
	assert.True(t, len(twice) > 1<<20 && twice[:len(twice)/2] == twice[len(twice)/2:], "the bytes arrive unchanged")
	assert.NotContains(t, install.Visible(t), "tunneltraffic")
}

func TestTunnelRecoversFromItsLinkBeingKilled(t *testing.T) {
	install, server := setUp(t)
	rt, _ := install.Server(t)
	w := server.Worker(install.engine.Busybox(t))
	require.NoError(t, rt.Start(t.Context(), w.Spec))
	assert.Equal(t, "killed", w.Run(t, `kill -9 $(ps -o pid,args | awk '/tunnel lin[k]/ {print $1}') && echo killed`))
}

func TestBinaryVolumeIsFilledAgainAfterAPruneAndReplacedAfterAnUpgrade(t *testing.T) {
	install, server := setUp(t)
	work := func(rt runtime.Runtime) (volume string) {
		w := server.Worker(install.engine.Busybox(t))
		require.NoError(t, rt.Start(t.Context(), w.Spec))
		assert.Contains(t, w.Run(t, "touch /.cadence/cadence"), "Read-only")
		require.NoError(t, rt.Stop(t.Context(), w.Spec.Worker, runtime.Stop{}))
		volumes := install.engine.Volumes(t, install.config.Install)
		require.Len(t, volumes, 1)
		return volumes[0]
	}

	rt, _ := install.Server(t)
	first := work(rt)
	_, err := install.engine.VolumeRemove(t.Context(), first, client.VolumeRemoveOptions{})
	require.NoError(t, err)
	assert.Equal(t, first, work(rt))

	binary, err := os.ReadFile(install.config.Binary)
	require.NoError(t, err)
	install.config.Binary = filepath.Join(t.TempDir(), "newer")
	require.NoError(t, os.WriteFile(install.config.Binary, append(binary, 0), 0o600))
	upgraded, _ := install.Server(t)
	assert.NotEqual(t, first, work(upgraded))
}

func TestAnAbsentEngineIsAnOrdinaryErrorAndNoNoise(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	absent := install{config: docker.Config{
		Install: "test", Handler: http.NotFoundHandler(), Logger: slog.New(slog.NewTextHandler(&log, nil)),
		Host: "unix://" + filepath.Join(t.TempDir(), "s"),
	}}
	rt, end := absent.Server(t)
	spec := new(runtimetest.Server).Worker("cadence.invalid/any").Spec

	_, waitErr := rt.Wait(t.Context(), spec.Worker)
	_, listErr := rt.List(t.Context())
	for _, err := range []error{rt.Start(t.Context(), spec), rt.Stop(t.Context(), spec.Worker, runtime.Stop{}), waitErr, listErr} {
		assert.True(t, client.IsErrConnectionFailed(err), "%v", err)
	}
	end()
	assert.Empty(t, log.String())
}
