//go:build linux

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/e2e/rig"
	"cadence/internal/runtime"
	"cadence/internal/runtime/kubernetes/kubetest"
	"cadence/internal/testkit"
)

// slight asks for so little CPU that all of the test's Pods fit on one small node.
func slight(v *op.VersionFields) {
	v.Size.CPU = 0.1
	for i := range op.Value(v.Services) {
		(*v.Services)[i].Size.CPU = 0.1
	}
}

// The server has only the rights of the shipped service account. All the tasks are begun before
// any is looked at, so that their Pods start side by side.
func TestLeasesRunAsPods(t *testing.T) {
	busy.enter(t)
	cluster := kubetest.Start(t)
	server := rig.Own(t, quickSweeps...)
	server.Env = append([]string{
		"CADENCE_RUNTIME=kubernetes", "CADENCE_KUBECONFIG=" + cluster.ServerKubeconfig,
		"CADENCE_KUBERNETES_IMAGE=" + cluster.Push(t, "server", kubetest.Image{Binary: rig.Binary("cadence"), User: "10001"}),
		"CADENCE_WORKER_BINARY=" + kubetest.BinaryPath,
		"CADENCE_WORKER_URL=http://" + cluster.Expose(t, strings.TrimPrefix(server.URL, "http://")),
	}, server.Env...)
	require.NoError(t, server.Start())
	install := server.InstallID(t)

	const secret = "correct-horse-battery-staple"
	begin := func(image, command string, adjust ...func(*op.VersionFields)) (rig.Space, op.Task) {
		s := server.NewSpace(t)
		s.CLI("images", "register", "--ref", image, "--name", "image")
		s.CLI("credentials", "create", "--name", "key", "--value", secret)
		staffed(s, s.Runner("runner", append(adjust, runs(command, "image"), slight)...), testkit.InContainers)
		return s, s.NewTask("dev")
	}
	served, servedTask := begin(kubetest.Busybox, fetchFromSidecar+" && cadence comments create --body hello", withWebSidecar("image"))
	deleted, deletedTask := begin(kubetest.Busybox, "echo began; sleep 600", withWebSidecar("image"), func(v *op.VersionFields) {
		v.Hooks = &op.Hooks{Down: "echo going-down; " + fetchFromSidecar}
		(*v.Services)[0].Env = []op.EnvVar{{Name: "KEY", Source: op.EnvCredential, Credential: "key"}}
	})
	missing, missingTask := begin(kubetest.Missing, "true")
	greedy, greedyTask := begin(kubetest.Busybox, "tail /dev/zero")

	// A deleted Pod is a lost lease, which still runs its down hook, and is started again.
	first := deleted.AwaitLease(deletedTask, 0, op.LeaseRunning)
	deleted.AwaitLog(first.ID, "began")
	shown := cluster.Kubectl(t, "get", "pods", "--all-namespaces", "--output=yaml", fmt.Sprint("--selector=", runtime.LabelLease, "=", first.ID))
	assert.Contains(t, shown, "name: KEY")
	assert.NotContains(t, shown, secret)
	assert.NotContains(t, shown, "cdl_", "the Pod has the lease's token")
	cluster.DeletePod(t, install, runtime.Worker{LeaseID: first.ID, Attempt: 1})
	assert.Contains(t, *deleted.AwaitLease(deletedTask, 0, op.LeaseLost).Reason, "gone")
	assert.Contains(t, deleted.AwaitLog(first.ID, "from-the-sidecar"), "going-down")
	second := deleted.AwaitLease(deletedTask, 1, op.LeaseRunning)
	deleted.Admin.Do(op.LeasesCancel, op.LeaseCancel{ID: second.ID})

	served.AwaitStage(servedTask, "done")
	served.AwaitLog(served.AwaitLease(servedTask, 0, op.LeaseSucceeded).ID, "from-the-sidecar")

	assert.Contains(t, missing.AwaitHold(missingTask).Reason, "The image "+kubetest.Missing+" was not found")
	assert.Len(t, missing.Leases(missingTask), 1)

	assert.Contains(t, greedy.AwaitHold(greedyTask).Reason, "out of memory")
	assert.Equal(t, op.LeaseFailed, greedy.Leases(greedyTask)[0].State)

	rig.Await(t, "nothing to be left", func() []string { return cluster.Leftovers(t, install) }, func(left []string) bool { return len(left) == 0 })
	assert.NotContains(t, server.Log(), "forbidden")
}

func TestAKubernetesServerSaysWhichSettingItLacks(t *testing.T) {
	busy.enter(t)
	for want, env := range map[string][]string{
		"CADENCE_RUNTIME must be docker or kubernetes": {"CADENCE_RUNTIME=podman"},
		"CADENCE_KUBERNETES_IMAGE must":                {"CADENCE_RUNTIME=kubernetes"},
		"CADENCE_WORKER_URL must":                      {"CADENCE_RUNTIME=kubernetes", "CADENCE_KUBERNETES_IMAGE=cadence", "CADENCE_WORKER_URL=cadence:7420"},
	} {
		output, err := rig.Own(t, env...).Cmd().CombinedOutput()
		require.Error(t, err)
		assert.Contains(t, string(output), want)
	}
}
