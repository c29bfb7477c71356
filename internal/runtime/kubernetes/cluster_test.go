//go:build linux

package kubernetes_test

import (
	"context"
	"crypto/rand"
	"flag"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cadence/internal/runtime"
	"cadence/internal/runtime/kubernetes"
	"cadence/internal/runtime/kubernetes/kubetest"
	"cadence/internal/runtime/runtimetest"
)

func TestMain(m *testing.M) {
	// These tests mostly wait for the kubelet, so more of them can run at once than there are cores.
	_ = flag.Set("test.parallel", "32")
	m.Run()
}

// TestInACluster holds every test that needs a cluster, so that one serves them all. The runtime
// has only the rights of the shipped role.
func TestInACluster(t *testing.T) {
	c := &cluster{Cluster: kubetest.Start(t)}
	standIn, err := runtimetest.Build(t.TempDir(), runtimetest.StandIn)
	require.NoError(t, err)
	c.serverImage = c.Push(t, "server", kubetest.Image{Binary: standIn, User: "65532"})

	t.Run("contract", func(t *testing.T) {
		t.Parallel()
		runtimetest.Contract(t, runtimetest.Subject{
			Install:      func(t *testing.T, handler http.Handler) runtimetest.Install { return c.newInstall(t, handler) },
			Image:        kubetest.Busybox,
			MissingImage: kubetest.Missing,
			NoIsolation:  "the test cluster's network plugin does not enforce NetworkPolicy",
		})
	})
	for name, test := range map[string]func(*testing.T, *trial){
		"a Pod is confined":                         confined,
		"a deleted Pod is gone before it is told":   deleted,
		"a Pod that fits no node waits":             unschedulable,
		"a Pod waits for room in a quota":           quota,
		"a start that was cut short is finished":    halfStarted,
		"a kept Pod that ended by itself has a log": keptWithLog,
		"a private image needs a pull secret":       privateImage,
		"a registry's outage is no refusal":         registryOutage,
		"definite causes are refusals":              refusals,
		"the manifests are valid":                   manifests,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := &runtimetest.Server{}
			test(t, &trial{install: c.newInstall(t, server), server: server})
		})
	}
}

type cluster struct {
	*kubetest.Cluster
	serverImage string
}

// install is a runtimetest.Install. A test may change its configuration before it starts a server.
type install struct {
	*cluster
	config kubernetes.Config
}

func (c *cluster) newInstall(t *testing.T, handler http.Handler) *install {
	return &install{cluster: c, config: kubernetes.Config{
		Install: "test" + strings.ToLower(rand.Text()[:8]), Kubeconfig: c.ServerKubeconfig, Namespace: kubernetes.DefaultNamespace,
		Image: c.serverImage, Binary: kubetest.BinaryPath, WorkerURL: c.Serve(t, handler),
	}}
}

// Server has nothing to end, since a runtime holds nothing between calls.
func (i *install) Server(t *testing.T) (runtime.Runtime, func()) {
	rt, err := kubernetes.New(i.config)
	require.NoError(t, err)
	return thrifty{rt}, func() {}
}

func (i *install) Leftovers(t *testing.T) []string { return i.Cluster.Leftovers(t, i.config.Install) }
func (i *install) Visible(t *testing.T) string     { return i.Cluster.Visible(t, i.config.Install) }

// thrifty asks for a hundredth of the CPU, so that all the tests' Pods fit on one small node, and
// bounds a start, which would otherwise wait for ever.
type thrifty struct{ runtime.Runtime }

func (r thrifty) Start(ctx context.Context, spec runtime.Spec) error {
	spec.Millicpus /= 100
	spec.Sidecars = slices.Clone(spec.Sidecars)
	for i := range spec.Sidecars {
		spec.Sidecars[i].Millicpus /= 100
	}
	ctx, cancel := context.WithTimeout(ctx, runtimetest.Patience)
	defer cancel()
	return r.Runtime.Start(ctx, spec)
}
