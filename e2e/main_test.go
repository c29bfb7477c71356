// Package e2e tests the built programs, with real Postgres, Temporal, processes and containers.
// Most tests share one server, each in a space of its own.
package e2e

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/e2e/rig"
	"cadence/internal/runtime/docker/dockertest"
	"cadence/internal/testkit"
)

// These shorten the waits that tests have to sit through.
var (
	quickSweeps = []string{"CADENCE_ABANDONED_AFTER=2s", "CADENCE_SENTINEL_INTERVAL=2s", "CADENCE_LEASE_SWEEP_INTERVAL=3s"}
	// Workers beat once a second. A test that claims a lease and sends no heartbeats soon loses it.
	quick = append([]string{"CADENCE_HEARTBEAT_TIMEOUT=8s"}, quickSweeps...)
)

var (
	shared      *rig.Server
	startShared = sync.OnceValue(func() (err error) {
		if shared, err = rig.NewServer(append([]string{"CADENCE_OUTBOUND_ALLOW=127.0.0.1/32"}, quick...)...); err != nil {
			return err
		}
		return shared.Start()
	})
	// afterAll holds what must be cleaned up once the shared server has stopped.
	afterAll sync.Map
)

func TestMain(m *testing.M) {
	if err := openLanes(); err != nil {
		log.Fatal(err)
	}
	status := m.Run()
	if shared != nil {
		if status != 0 {
			fmt.Println(shared.Log())
		}
		if err := shared.Remove(); err != nil {
			fmt.Println(err)
			status = 1
		}
	}
	for _, cleanUp := range afterAll.Range {
		cleanUp.(func())()
	}
	os.Exit(status)
}

// space gives a test, which then runs in parallel, a space on the shared server.
func space(t *testing.T) rig.Space {
	t.Helper()
	return busy.space(t)
}

func (l lane) space(t *testing.T) rig.Space {
	t.Helper()
	l.enter(t)
	require.NoError(t, startShared())
	return shared.NewSpace(t)
}

// busybox registers the test image in the space, or skips the test if there is no Docker engine.
func busybox(s rig.Space) (dockertest.Engine, op.Ref) {
	s.T.Helper()
	engine := dockertest.Connect(s.T)
	if shared != nil && s.URL == shared.URL {
		install := shared.InstallID(s.T)
		afterAll.Store("docker", func() { _ = dockertest.RemoveInstall(install) })
	}
	ref := engine.Busybox(s.T)
	s.CLI("images", "register", "--ref", ref, "--name", "busybox")
	return engine, "busybox"
}

// runs makes a version run a command, in the image if one is given.
func runs(command string, image ...op.Ref) func(*op.VersionFields) {
	return func(v *op.VersionFields) {
		v.Command = op.Set(command)
		if len(image) > 0 {
			v.ImageID, v.Size = op.Set(image[0]), &op.Size{CPU: 0.5, Memory: "128Mi"}
		}
	}
}

// newGate returns a command that waits until open is called.
func newGate(t *testing.T) (command string, open func()) {
	path := filepath.Join(t.TempDir(), "gate")
	return fmt.Sprintf("until [ -e %q ]; do sleep 0.1; done", path), func() { require.NoError(t, os.WriteFile(path, nil, 0o600)) }
}

// staffed makes the workflow dev, in which the pool works stage work and the task then goes to done.
func staffed(s rig.Space, version op.WorkerVersion, adjust ...func(*op.PoolCreate)) op.Pool {
	s.T.Helper()
	pool := s.Pool("crew", append(adjust, testkit.Pinning(version))...)
	s.Workflow("dev", "work", "done")
	s.Assign("work", pool.ID)
	s.Sentinel("work", op.NoneRequired, "done")
	return pool
}

func capped(seconds int32) func(*op.PoolCreate) {
	return func(in *op.PoolCreate) { in.MaxLifetimeSeconds = op.Set(seconds) }
}
