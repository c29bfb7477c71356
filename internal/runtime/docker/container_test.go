package docker_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/runtime"
	"cadence/internal/runtime/docker"
	"cadence/internal/runtime/docker/dockertest"
	"cadence/internal/runtime/runtimetest"
)

func TestContainerIsLabelledAndConfined(t *testing.T) {
	install, server := setUp(t)
	install.config.MaxProcesses = 60
	rt, _ := install.Server(t)
	w := server.Worker(install.engine.Busybox(t))
	w.Spec.Attempt, w.Spec.Millicpus = 2, 1_000_000
	require.NoError(t, rt.Start(t.Context(), w.Spec))

	info, err := install.engine.Info(t.Context(), client.InfoOptions{})
	require.NoError(t, err)
	found, err := install.engine.ContainerInspect(t.Context(), "cadence-"+install.config.Install+"-1-2", client.ContainerInspectOptions{})
	require.NoError(t, err)
	assert.Equal(t, map[string]string{
		"cadence.install": install.config.Install, "cadence.lease": "1", "cadence.attempt": "2", "cadence.role": "worker",
	}, found.Container.Config.Labels)
	limits := found.Container.HostConfig
	assert.Equal(t, int64(info.Info.NCPU)*1e9, limits.NanoCPUs)
	assert.Equal(t, w.Spec.MemoryBytes, limits.Memory)
	assert.NotEmpty(t, limits.LogConfig.Config["max-size"])
	assert.Len(t, found.Container.Mounts, 1)

	assert.Equal(t, "60", w.Run(t, "cat /sys/fs/cgroup/pids.max /sys/fs/cgroup/pids/pids.max 2>/dev/null"))
	assert.Equal(t, "NoNewPrivs:\t1", w.Run(t, "grep NoNewPrivs /proc/self/status"))
	assert.Contains(t, w.Run(t, "cat /proc/1/comm"), "init")
	assert.Contains(t, w.Run(t, "ip route"), "default via 10.203.")
}

func TestImagesKeepTheirUserAndASidecarItsCommand(t *testing.T) {
	install, server := setUp(t)
	rt, _ := install.Server(t)
	image := install.engine.Import(t, dockertest.Image{Changes: []string{
		"USER 1000", "VOLUME /data", `ENTRYPOINT ["sh", "-c"]`,
		`CMD ["echo $(id -u) $# ${KEY:-none} >/tmp/index.html; httpd -f -p 8080 -h /tmp", "--help", "-x"]`,
	}})
	w := server.Worker(image)
	w.Spec.Sidecars = []runtime.Sidecar{
		{Container: w.Spec.Container, Name: "plain"},
		{Container: w.Spec.Container, Name: "keyed", Secrets: map[string]string{"KEY": "opened"}},
	}
	require.NoError(t, rt.Start(t.Context(), w.Spec))
	assert.Equal(t, "1000", w.Run(t, "id -u"))
	assert.Equal(t, "1000 1 none", w.Run(t, runtimetest.Fetch("plain")))
	assert.Equal(t, "1000 1 opened", w.Run(t, runtimetest.Fetch("keyed")))

	var declared []string
	for _, item := range install.engine.Containers(t, install.config.Install) {
		for _, point := range item.Mounts {
			if point.Type == mount.TypeVolume && point.Destination == "/data" {
				declared = append(declared, point.Name)
			}
		}
	}
	require.Len(t, declared, 3)
	require.NoError(t, rt.Stop(t.Context(), w.Spec.Worker, runtime.Stop{}))
	for _, volume := range declared {
		_, err := install.engine.VolumeInspect(t.Context(), volume, client.VolumeInspectOptions{})
		assert.True(t, errdefs.IsNotFound(err), "%v", err)
	}
}

func TestRefusalsSayWhatToDo(t *testing.T) {
	t.Parallel()
	variant := func(image dockertest.Image) func(*testing.T, *install, *runtime.Spec) {
		return func(t *testing.T, i *install, spec *runtime.Spec) { spec.Image = i.engine.Import(t, image) }
	}
	for want, change := range map[string]func(*testing.T, *install, *runtime.Spec){
		"Use an image that has a shell": variant(dockertest.Image{Without: []string{"bin/sh"}}),
		"unable to find user nemo":      variant(dockertest.Image{Changes: []string{"USER nemo"}}),
		"Change the image or its size":  func(_ *testing.T, _ *install, spec *runtime.Spec) { spec.MemoryBytes = 1024 },
		`Give the service "db" a command`: func(_ *testing.T, _ *install, spec *runtime.Spec) {
			spec.Sidecars = []runtime.Sidecar{{Container: spec.Container, Name: "db"}}
		},
		"cannot read the cadence binary": func(t *testing.T, i *install, _ *runtime.Spec) {
			i.config.Binary = filepath.Join(t.TempDir(), "absent")
		},
		"is not a static Linux program": func(_ *testing.T, i *install, _ *runtime.Spec) { i.config.Binary = "docker.go" },
		"before its work began": func(t *testing.T, i *install, _ *runtime.Spec) {
			var err error
			i.config.Binary, err = exec.LookPath("busybox") // It is static, and exits on seeing the arguments.
			require.NoError(t, err)
		},
	} {
		t.Run(want, func(t *testing.T) {
			install, server := setUp(t)
			w := server.Worker(install.engine.Busybox(t))
			change(t, install, &w.Spec)
			rt, _ := install.Server(t)
			assert.Contains(t, runtimetest.RequireRefusal(t, rt.Start(t.Context(), w.Spec)), want)
			assert.Empty(t, install.Leftovers(t))
		})
	}
}

func TestWorkCannotJoinOrOpenALink(t *testing.T) {
	install, server := setUp(t)
	rt, _ := install.Server(t)
	w := server.Worker(install.engine.Busybox(t))
	require.NoError(t, rt.Start(t.Context(), w.Spec))

	w.Run(t, "sleep 1 | /.cadence/cadence tunnel link")
	install.awaitVisible(t, "refused a link from a process inside the container")
	assert.Contains(t, w.Run(t, `: </proc/$(ps -o pid,args | awk '/tunnel lin[k]/ {print $1}')/fd/0`), "Permission denied")
}

func TestWorkerURLTakesThePlaceOfTheTunnel(t *testing.T) {
	install, server := setUp(t)
	install.config.Handler, install.config.WorkerURL = nil, "http://front:8080"
	rt, _ := install.Server(t)
	w := server.Worker(install.engine.Busybox(t))
	w.Spec.Sidecars = []runtime.Sidecar{{Container: w.Spec.Container, Name: "front", Command: "sleep 600 | nc -l -p 8080"}}
	require.NoError(t, rt.Start(t.Context(), w.Spec))
	install.awaitVisible(t, "POST /begun")
}

func TestTheRealSupervisorWorksALease(t *testing.T) {
	t.Parallel()
	const token = "the-lease's-token"
	reports := make(chan op.Report, 1)
	protocol := http.NewServeMux()
	protocol.HandleFunc("/rpc/{call}", func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer "+token, r.Header.Get("Authorization"))
		w.Header().Set("Content-Type", "application/json")
		switch r.PathValue("call") {
		case op.LeaseClaim.Name:
			_, _ = fmt.Fprint(w, `{"lease":{"id":7,"runtime":"container"},"heartbeat_interval_seconds":60,"remaining_seconds":600,
				"version":{"kind":"Runner","command":"cadence worker complete --reason \"done by $(id -u)\""}}`)
		case op.LeaseComplete.Name:
			var report op.Report
			assert.NoError(t, json.NewDecoder(r.Body).Decode(&report))
			select {
			case reports <- report:
			default: // The first report wins.
			}
			fallthrough
		default:
			_, _ = fmt.Fprint(w, "{}")
		}
	})

	install := newInstall(t, protocol)
	var err error
	install.config.Binary, err = runtimetest.Build(t.TempDir(), "cadence/cmd/cadence")
	require.NoError(t, err)
	rt, _ := install.Server(t)
	bare := install.engine.Import(t, dockertest.Image{Changes: []string{"USER 1000"}, Without: []string{"tmp/"}})
	spec := runtime.Spec{LeaseID: 7, Attempt: 1, Container: runtimetest.Small(bare), Token: token}
	require.NoError(t, rt.Start(t.Context(), spec))
	ctx, cancel := context.WithTimeout(t.Context(), runtimetest.Patience)
	defer cancel()
	exit, err := rt.Wait(ctx, spec.Worker)
	require.NoError(t, err, install.Visible(t))

	require.Equal(t, runtime.Exit{}, exit, install.Visible(t))
	require.Len(t, reports, 1)
	assert.Equal(t, "done by 1000", (<-reports).Reason)
}

func BenchmarkStart(b *testing.B) {
	server := &runtimetest.Server{}
	install := newInstall(b, server)
	rt, err := docker.New(install.config)
	require.NoError(b, err)
	defer rt.Close()
	image := install.engine.Busybox(b)
	require.NoError(b, rt.Start(b.Context(), server.Worker(image).Spec)) // It fills the binary's volume.
	for b.Loop() {
		require.NoError(b, rt.Start(b.Context(), server.Worker(image).Spec))
	}
}
