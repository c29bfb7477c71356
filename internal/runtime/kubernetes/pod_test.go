//go:build linux

package kubernetes_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"cadence/internal/runtime"
	"cadence/internal/runtime/kubernetes/kubetest"
	"cadence/internal/runtime/runtimetest"
)

// trial is one test's install.
type trial struct {
	*install
	server *runtimetest.Server
}

func (tr *trial) runtime(t *testing.T) runtime.Runtime {
	rt, _ := tr.Server(t)
	return rt
}

func (tr *trial) start(t *testing.T, image string, sidecars ...runtime.Sidecar) *runtimetest.Worker {
	w := tr.server.Worker(image)
	w.Spec.Sidecars = sidecars
	require.NoError(t, tr.runtime(t).Start(t.Context(), w.Spec))
	return w
}

func (tr *trial) finish(t *testing.T, workers ...*runtimetest.Worker) {
	for _, w := range workers {
		require.NoError(t, tr.runtime(t).Stop(t.Context(), w.Spec.Worker, runtime.Stop{}))
	}
	assert.Empty(t, tr.Leftovers(t))
}

func eventually(t *testing.T, done func() bool) {
	t.Helper()
	require.Eventually(t, done, runtimetest.Patience, 100*time.Millisecond)
}

func confined(t *testing.T, tr *trial) {
	web := tr.Push(t, "web", kubetest.Image{Cmd: []string{"sh", "-c", "trap exit TERM; echo own >/tmp/index.html; httpd -f -p 8080 -h /tmp & wait"}})
	w := tr.start(t, tr.Push(t, "not-root", kubetest.Image{User: "1000"}), runtime.Sidecar{Container: runtimetest.Small(web), Name: "web"})

	assert.Equal(t, "own", w.Run(t, runtimetest.Fetch("web")), "a service with no command runs its image's")
	assert.Equal(t, "1000", w.Run(t, "id -u"))
	assert.Contains(t, w.Run(t, "ls /var/run/secrets"), "No such file")
	assert.Contains(t, w.Run(t, "touch /.cadence/x"), "Read-only")
	assert.Regexp(t, `NoNewPrivs:\s1\nSeccomp:\s2`, w.Run(t, "cat /proc/self/status"))

	pod := tr.PodsOf(t, tr.config.Install)[0]
	assert.False(t, *pod.Spec.EnableServiceLinks)
	assert.Equal(t, corev1.PodQOSGuaranteed, pod.Status.QOSClass, "each request is its limit")
	limits := pod.Spec.Containers[0].Resources.Limits
	assert.Equal(t, "10m 128Mi", limits.Cpu().String()+" "+limits.Memory().String())
	tr.finish(t, w)
}

func deleted(t *testing.T, tr *trial) {
	w := tr.start(t, kubetest.Busybox)
	w.Run(t, "true")
	tr.DeletePod(t, tr.config.Install, w.Spec.Worker)
	exit, err := tr.runtime(t).Wait(t.Context(), w.Spec.Worker)
	require.NoError(t, err)
	assert.Equal(t, runtime.Exit{Gone: true}, exit)
	require.NoError(t, tr.runtime(t).Start(t.Context(), w.Spec))

	w.AwaitInterrupt(t)
	w.Quit(t, 0)
	eventually(t, func() bool { return len(tr.Leftovers(t)) == 0 }) // The Secret goes with its Pod.
	assert.Equal(t, 1, w.Begun())
}

func unschedulable(t *testing.T, tr *trial) {
	w := tr.server.Worker(kubetest.Busybox)
	w.Spec.MemoryBytes = 1 << 50
	ctx, giveUp := context.WithCancel(t.Context())
	var start errgroup.Group
	start.Go(func() error { return tr.runtime(t).Start(ctx, w.Spec) })
	eventually(t, func() bool {
		pods := tr.PodsOf(t, tr.config.Install)
		return len(pods) == 1 && slices.ContainsFunc(pods[0].Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Reason == corev1.PodReasonUnschedulable
		})
	})
	time.Sleep(time.Second) // Time for Start to give up, if it were going to.
	giveUp()
	require.ErrorIs(t, start.Wait(), context.Canceled)

	require.NoError(t, tr.runtime(t).Stop(t.Context(), w.Spec.Worker, runtime.Stop{Grace: time.Hour, Keep: true}))
	assert.Empty(t, tr.Leftovers(t), "a Pod that never ran is neither waited for nor kept")
}

func quota(t *testing.T, tr *trial) {
	tr.config.Namespace = "small"
	tr.Kubectl(t, "create", "namespace", "small")
	tr.Kubectl(t, "create", "rolebinding", "cadence", "--namespace=small", "--clusterrole=cluster-admin", "--serviceaccount=cadence:cadence")
	_, err := tr.ResourceQuotas("small").Create(t.Context(), &corev1.ResourceQuota{
		Name: "one",
		Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")}},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	tr.AwaitNamespace(t, "small")

	first, second := tr.start(t, kubetest.Busybox), tr.server.Worker(kubetest.Busybox)
	var start errgroup.Group
	start.Go(func() error { return tr.runtime(t).Start(t.Context(), second.Spec) })
	require.NoError(t, tr.runtime(t).Start(t.Context(), first.Spec), "a full quota does not hinder a repeat")
	assert.Len(t, tr.PodsOf(t, tr.config.Install), 1)
	require.NoError(t, tr.runtime(t).Stop(t.Context(), first.Spec.Worker, runtime.Stop{}))
	require.NoError(t, start.Wait())
	tr.finish(t, second)
}

func halfStarted(t *testing.T, tr *trial) {
	w := tr.server.Worker(kubetest.Busybox)
	w.Spec.Sidecars = []runtime.Sidecar{{Container: runtimetest.Small(kubetest.Busybox), Name: "set-up", Command: "true"}}
	ctx, crash := context.WithCancel(t.Context())
	var start errgroup.Group
	start.Go(func() error { return tr.runtime(t).Start(ctx, w.Spec) })
	eventually(t, func() bool { return len(tr.Leftovers(t)) == 2 })
	crash()
	require.ErrorIs(t, start.Wait(), context.Canceled)
	pod := tr.PodsOf(t, tr.config.Install)[0]
	require.NoError(t, tr.Secrets(pod.Namespace).Delete(t.Context(), pod.Name, metav1.DeleteOptions{}))

	require.NoError(t, tr.runtime(t).Start(t.Context(), w.Spec))
	assert.Equal(t, "hello", w.Run(t, "echo hello"))
	adopted := tr.PodsOf(t, tr.config.Install)[0]
	assert.Equal(t, pod.UID, adopted.UID)
	assert.Zero(t, adopted.Status.InitContainerStatuses[1].RestartCount, "a set-up job runs once")
	tr.finish(t, w)
}

func keptWithLog(t *testing.T, tr *trial) {
	w := tr.start(t, kubetest.Busybox)
	w.Quit(t, 1)
	require.NoError(t, tr.runtime(t).Stop(t.Context(), w.Spec.Worker, runtime.Stop{Grace: runtimetest.Patience, Keep: true}))
	assert.Len(t, tr.Leftovers(t), 1)
	assert.Contains(t, tr.Visible(t), "standing in for lease 1")
	tr.finish(t, w)
}

func privateImage(t *testing.T, tr *trial) {
	image := tr.Push(t, "private", kubetest.Image{})
	reason := runtimetest.RequireRefusal(t, tr.runtime(t).Start(t.Context(), tr.server.Worker(image).Spec))
	assert.Contains(t, reason, "The registry refused the image "+image)

	_, err := tr.Secrets(tr.config.Namespace).Create(t.Context(), &corev1.Secret{
		Name: "login", Type: corev1.SecretTypeDockerConfigJson,
		StringData: map[string]string{corev1.DockerConfigJsonKey: kubetest.PullSecret},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	tr.config.PullSecrets = []string{"login"}
	tr.finish(t, tr.start(t, image))
}

func registryOutage(t *testing.T, tr *trial) {
	w := tr.server.Worker(kubetest.Unavailable)
	err := tr.runtime(t).Start(t.Context(), w.Spec)
	require.ErrorContains(t, err, "pull the image "+kubetest.Unavailable)
	assert.NotErrorAs(t, err, new(*runtime.Refusal))
	assert.Len(t, tr.PodsOf(t, tr.config.Install), 1, "the kubelet goes on trying")
	tr.finish(t, w)
}

func refusals(t *testing.T, tr *trial) {
	image := func(name string, image kubetest.Image) func(*install, *runtime.Spec) {
		ref := tr.Push(t, name, image)
		return func(_ *install, spec *runtime.Spec) { spec.Image = ref }
	}
	service := func(name, image string) func(*install, *runtime.Spec) {
		return func(_ *install, spec *runtime.Spec) {
			spec.Sidecars = []runtime.Sidecar{{Container: runtimetest.Small(image), Name: name}}
		}
	}
	for want, change := range map[string]func(*install, *runtime.Spec){
		"has no /bin/sh":                  image("no-shell", kubetest.Image{Without: []string{"bin/sh"}}),
		"names a user or group":           image("no-user", kubetest.Image{User: "nobody"}),
		"has no command of its own":       service("db", kubetest.Busybox),
		"meant to finish needs a command": service("job", tr.Push(t, "job", kubetest.Image{Cmd: []string{"true"}})),
		`a service the name "my_db"`:      service("my_db", kubetest.Busybox),
		"Duplicate value":                 service("cadence-worker", kubetest.Busybox),
		"can't stat '/absent'":            func(i *install, _ *runtime.Spec) { i.config.Binary = "/absent" },
		"the server's role in it":         func(i *install, _ *runtime.Spec) { i.config.Namespace = "cadence" },
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			own, w := tr.newInstall(t, tr.server), tr.server.Worker(kubetest.Busybox)
			change(own, &w.Spec)
			rt, _ := own.Server(t)
			assert.Contains(t, runtimetest.RequireRefusal(t, rt.Start(t.Context(), w.Spec)), want)
			assert.Zero(t, w.Begun())
			assert.Empty(t, own.Leftovers(t))
		})
	}
}

func manifests(t *testing.T, tr *trial) {
	// A Deployment that breaks its namespace's Pod security level draws a warning, at that level.
	tr.Kubectl(t, "label", "namespace", "cadence", "pod-security.kubernetes.io/warn=restricted")
	applied := tr.Kubectl(t, "apply", "--server-side", "--dry-run=server", "--warnings-as-errors", "--kustomize", kubetest.Manifests(), "--output=yaml")
	assert.Regexp(t, `CADENCE_KUBERNETES_IMAGE\s+value: registry.example.com/cadence:1`, applied)
}
