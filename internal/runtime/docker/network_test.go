package docker_test

import (
	"flag"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"cadence/internal/runtime"
	"cadence/internal/runtime/docker"
	"cadence/internal/runtime/runtimetest"
)

var containers = flag.Int("containers", 3, "how many of the hundred leases get a container as well as a network")

func TestAHundredLeasesAtOnce(t *testing.T) {
	install, server := setUp(t)
	install.config.Subnets = netip.MustParsePrefix("10.204.0.0/20") // So tight that names collide on subnets.
	rt, _ := install.Server(t)
	image := install.engine.Busybox(t)
	workers := make([]*runtimetest.Worker, 100)
	for i := range workers {
		workers[i] = server.Worker(image)
	}
	all := func(what string, call func(int, runtime.Spec) error) {
		began := time.Now()
		var calls errgroup.Group
		for i, w := range workers {
			calls.Go(func() error { return call(i, w.Spec) })
		}
		require.NoError(t, calls.Wait())
		t.Log(what, "in", time.Since(began).Round(time.Millisecond))
	}

	all("started", func(i int, spec runtime.Spec) error {
		if i < *containers {
			return rt.Start(t.Context(), spec)
		}
		_, err := docker.EnsureNetwork(rt.(*docker.Runtime), t.Context(), spec.Worker, 1)
		return err
	})
	for _, w := range workers[:*containers] {
		assert.Equal(t, "here", w.Run(t, "echo here"))
	}
	listed, err := rt.List(t.Context())
	require.NoError(t, err)
	assert.Len(t, listed, len(workers))
	assert.Len(t, install.Leftovers(t), len(workers)+*containers)

	all("stopped", func(_ int, spec runtime.Spec) error { return rt.Stop(t.Context(), spec.Worker, runtime.Stop{}) })
	assert.Empty(t, install.Leftovers(t))
}

func TestFreeSubnetUsesAllOfItsRangeAndNothingTaken(t *testing.T) {
	within := netip.MustParsePrefix("10.1.2.0/24")
	for containers, want := range map[int]struct{ bits, count int }{
		1: {28, 12}, 13: {28, 12}, 14: {27, 6}, 29: {27, 6}, 30: {26, 3}, 253: {24, 0}, 254: {23, 0},
	} {
		taken := []netip.Prefix{{}, netip.MustParsePrefix("fd00::/8"), netip.MustParsePrefix("10.1.2.64/26")}
		count := 0
		for ; ; count++ {
			subnet, ok := docker.FreeSubnet(within, containers, "name", taken)
			if !ok {
				break
			}
			assert.Equal(t, want.bits, subnet.Bits())
			assert.True(t, within.Contains(subnet.Addr()))
			require.False(t, slices.ContainsFunc(taken, subnet.Overlaps))
			taken = append(taken, subnet)
		}
		assert.Equal(t, want.count, count, "for %d containers", containers)
	}
}
