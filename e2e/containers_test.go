package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/e2e/rig"
	"cadence/internal/runtime"
	"cadence/internal/runtime/docker/dockertest"
	"cadence/internal/testkit"
)

func withWebSidecar(image op.Ref) func(*op.VersionFields) {
	return func(v *op.VersionFields) {
		v.Services = &[]op.Service{{
			Name: "web", ImageID: image, Size: op.Size{CPU: 0.25, Memory: "32Mi"},
			Command: "mkdir /www && echo from-the-sidecar > /www/index.html && exec httpd -f -p 8080 -h /www",
		}}
	}
}

const fetchFromSidecar = `until wget -qO- http://web:8080/; do sleep 0.2; done`

func containersOf(t *testing.T, engine dockertest.Engine, server *rig.Server, lease op.Lease) []container.Summary {
	return slices.DeleteFunc(engine.Containers(t, server.InstallID(t)), func(c container.Summary) bool {
		return c.Labels[runtime.LabelLease] != fmt.Sprint(lease.ID)
	})
}

// awaitNothingLeft waits until the lease's Temporal workflow has closed, and checks that Docker has nothing of it.
func awaitNothingLeft(t *testing.T, engine dockertest.Engine, server *rig.Server, lease op.Lease) {
	t.Helper()
	awaitWorkflowClosed(t, server, lease)
	assert.Empty(t, containersOf(t, engine, server, lease))
	networks, err := engine.NetworkList(t.Context(), client.NetworkListOptions{Filters: client.Filters{}.Add("label",
		runtime.LabelInstall+"="+server.InstallID(t), fmt.Sprint(runtime.LabelLease, "=", lease.ID))})
	require.NoError(t, err)
	assert.Empty(t, networks.Items)
}

func TestAContainerWithASidecarWorksATaskAndTheNextPoolStarts(t *testing.T) {
	s := space(t)
	engine, image := busybox(s)
	builders := s.Pool("builders", testkit.InContainers, testkit.Pinning(s.Runner("build", withWebSidecar(image),
		runs(fetchFromSidecar+" && cadence check-results set --code built --state passed", image),
		func(v *op.VersionFields) { v.Hooks = &op.Hooks{Up: "echo going-up", Down: "echo going-down"} })))
	reviewers := s.Pool("reviewers", testkit.InContainers, testkit.Pinning(s.Runner("review", runs("true", image))))
	s.Workflow("dev", "build", "review", "done")
	s.CreateCheck("build", s.Check("built").Code)
	s.Assign("build", builders.ID)
	s.Sentinel("build", op.AllPassed, "review")
	s.Assign("review", reviewers.ID)
	s.Sentinel("review", op.NoneRequired, "done")

	status, reply := shared.Request(t, http.MethodPost, "/api/v1/spaces/"+s.Space+"/tasks", s.Admin.Token, `{"workflow_id": "dev", "title": "Build it"}`)
	require.Equal(t, http.StatusCreated, status, reply)
	var task op.Task
	require.NoError(t, json.Unmarshal([]byte(reply), &task))

	task = s.AwaitStage(task, "done")
	leases := s.Leases(task)
	require.Len(t, leases, 2)
	assert.Equal(t, *leases[0].EndedAt, *leases[1].DispatchedAt, "the report's own transaction starts the next pool")
	assert.Regexp(t, `(?s)going-up.*from-the-sidecar.*going-down`, s.AwaitLog(leases[0].ID, "going-down"))
	assert.Equal(t, fmt.Sprint("pool:", builders.ID), s.Entries(task, op.CheckSet)[1].By)
	for _, lease := range leases {
		assert.Equal(t, op.LeaseSucceeded, lease.State)
		awaitNothingLeft(t, engine, shared, lease)
	}
}

func TestAContainerThatVanishesIsLostAndStartedAgain(t *testing.T) {
	s := idle.space(t)
	engine, image := busybox(s)
	staffed(s, s.Runner("sleeper", runs("sleep 600", image)), testkit.InContainers)
	task := s.NewTask("dev")
	first := s.AwaitLease(task, 0, op.LeaseRunning)

	_, err := engine.ContainerRemove(t.Context(), containersOf(t, engine, shared, first)[0].ID, client.ContainerRemoveOptions{Force: true})
	require.NoError(t, err)
	assert.Contains(t, *s.AwaitLease(task, 0, op.LeaseLost).Reason, "container")
	second := s.AwaitLease(task, 1, op.LeaseRunning)

	s.Admin.Do(op.LeasesCancel, op.LeaseCancel{ID: second.ID})
	awaitNothingLeft(t, engine, shared, first)
	awaitNothingLeft(t, engine, shared, second)
}

func TestAContainerIsKilledAtItsCapAndKeptOnlyForDebugging(t *testing.T) {
	s := idle.space(t)
	engine, image := busybox(s)
	staffed(s, s.Runner("stubborn", runs("trap '' TERM; sleep 600", image)), testkit.InContainers, capped(3),
		func(in *op.PoolCreate) { in.Debug = new(true) })
	lease := s.AwaitLease(s.NewTask("dev"), 0, op.LeaseKilled)

	awaitWorkflowClosed(t, shared, lease)
	for _, kept := range containersOf(t, engine, shared, lease) {
		assert.Equal(t, container.StateExited, kept.State)
	}
	if lease.ClaimedAt != nil {
		assert.Len(t, containersOf(t, engine, shared, lease), 1)
	}
}

func TestAContainerThatRunsOutOfMemoryFailsAndSaysSo(t *testing.T) {
	s := space(t)
	_, image := busybox(s)
	staffed(s, s.Runner("greedy", runs("tail /dev/zero", image)), testkit.InContainers)
	task := s.NewTask("dev")
	assert.Contains(t, s.AwaitHold(task).Reason, "out of memory")
	assert.Equal(t, op.LeaseFailed, s.Leases(task)[0].State)
}

func TestAMissingImageHoldsTheTaskWithoutARetry(t *testing.T) {
	s := space(t)
	busybox(s)
	registry := emptyRegistry(t)
	s.CLI("images", "register", "--ref", registry+"/missing:1", "--name", "missing")
	staffed(s, s.Runner("nowhere", runs("true", "missing")), testkit.InContainers)
	task := s.NewTask("dev")

	assert.Regexp(t, `crew \(lease failed: spin-up failed: .*missing:1`, s.AwaitHold(task).Reason)
	assert.Len(t, s.Entries(task, op.SpinUpFailed), 1)
	assert.Len(t, s.Leases(task), 1)
}

func TestASecretShowsNowhereButInTheWork(t *testing.T) {
	s := idle.space(t)
	engine, image := busybox(s)
	const secret = "correct-horse-battery-staple"
	s.CLI("credentials", "create", "--name", "deploy-key", "--value", secret)
	env := []op.EnvVar{{Name: "KEY", Source: op.EnvCredential, Credential: "deploy-key"}}
	staffed(s, s.Runner("leaky", withWebSidecar(image), runs(`echo "key $KEY has ${#KEY} bytes"; sleep 600`, image), func(v *op.VersionFields) {
		v.Env, (*v.Services)[0].Env = &env, env
	}), testkit.InContainers)
	lease := s.AwaitLease(s.NewTask("dev", func(in *op.TaskCreate) { in.Title = "A private title" }), 0, op.LeaseRunning)

	log := s.AwaitLog(lease.ID, fmt.Sprint("has ", len(secret), " bytes"))
	inDocker := engine.Show(t, containersOf(t, engine, shared, lease))
	s.Admin.Do(op.LeasesCancel, op.LeaseCancel{ID: lease.ID})
	awaitNothingLeft(t, engine, shared, lease)
	history := decodedHistory(t, lease)
	assert.Contains(t, inDocker, runtime.LabelLease)
	assert.Contains(t, history, "LeaseID")
	assert.NotContains(t, history, "A private title")
	for place, text := range map[string]string{"log": log, "Docker": inDocker, "server log": shared.Log(), "history": history} {
		assert.NotContains(t, text, secret, place)
		assert.NotContains(t, text, "cdl_", "%s has a lease's token", place)
	}
}

// decodedHistory returns a lease's Temporal history, followed by its payloads in the clear.
func decodedHistory(t *testing.T, lease op.Lease) string {
	history := shared.Temporal(t, fmt.Sprintf("/workflows/lease-%d/history", lease.ID))
	for _, payload := range regexp.MustCompile(`"data":\s*"([^"]+)"`).FindAllStringSubmatch(history, -1) {
		decoded, err := base64.StdEncoding.DecodeString(payload[1])
		require.NoError(t, err)
		history += string(decoded)
	}
	return history
}

func TestAContainerIsAdoptedAfterEachCrashOfTheServer(t *testing.T) {
	idle.enter(t)
	engine := dockertest.Connect(t)
	server := rig.Own(t, quick...)
	require.NoError(t, server.Start())
	install := server.InstallID(t)
	t.Cleanup(func() { engine.Purge(t, install) })
	s := server.NewSpace(t)
	const image = "with-a-volume"
	s.CLI("images", "register", "--ref", engine.Import(t, dockertest.Image{Changes: []string{"VOLUME /data"}}), "--name", image)
	staffed(s, s.Runner("steady", withWebSidecar(image), runs(
		`echo began; until cadence comments list --json 2>/dev/null | grep -q finish; do sleep 0.3; done; `+fetchFromSidecar, image)), testkit.InContainers)
	task := s.NewTask("dev")

	rig.Await(t, "a container", func() int { return len(engine.Containers(t, install)) }, func(n int) bool { return n > 0 })
	for range 2 {
		server.Kill()
		require.NoError(t, server.Start())
	}
	lease := s.AwaitLease(task, 0, op.LeaseRunning)
	server.Kill()
	time.Sleep(9 * time.Second) // Longer than the heartbeat timeout, which an outage does not count towards.
	require.NoError(t, server.Start())
	running := slices.DeleteFunc(engine.Containers(t, install), func(c container.Summary) bool { return c.State != container.StateRunning })
	assert.Len(t, running, 2, "one worker and its sidecar")
	assert.Greater(t, len(engine.Volumes(t, install)), 2, "at least one for each, and the cadence binary's")

	s.Admin.Do(op.CommentsCreate, op.CommentCreate{OfTask: testkit.OfTask(task), Body: "finish"})
	s.AwaitStage(task, "done")
	assert.Len(t, s.Leases(task), 1)
	assert.Equal(t, "began\nfrom-the-sidecar\n", s.AwaitLog(lease.ID, "from-the-sidecar"))
	awaitNothingLeft(t, engine, server, lease)
	assert.Len(t, engine.Volumes(t, install), 1, "only the cadence binary's")
}

// emptyRegistry starts a registry on loopback that has no images, and returns its address.
func emptyRegistry(t *testing.T) string {
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v2/" {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusNotFound)
			fmt.Fprint(w, `{"errors": [{"code": "MANIFEST_UNKNOWN", "message": "manifest unknown"}]}`)
		}
	}))
	t.Cleanup(registry.Close)
	return registry.Listener.Addr().String()
}
