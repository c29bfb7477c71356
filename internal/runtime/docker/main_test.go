package docker_test

import (
	"context"
	"crypto/rand"
	"log"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	dockerconfig "github.com/docker/cli/cli/config"
	"github.com/stretchr/testify/require"

	"cadence/internal/runtime"
	"cadence/internal/runtime/docker"
	"cadence/internal/runtime/docker/dockertest"
	"cadence/internal/runtime/runtimetest"
)

var standIn func() (string, error)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "cadence-docker-test")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	dockerconfig.SetDir(dir) // The user's own registry credentials stay unread.
	standIn = sync.OnceValues(func() (string, error) { return runtimetest.Build(dir, runtimetest.StandIn) })
	m.Run()
}

func TestContract(t *testing.T) {
	t.Parallel()
	runtimetest.Contract(t, runtimetest.Subject{
		Install:      func(t *testing.T, handler http.Handler) runtimetest.Install { return newInstall(t, handler) },
		Image:        dockertest.Connect(t).Busybox(t),
		MissingImage: newRegistry(t) + "/missing:1",
	})
}

// install is a runtimetest.Install. A test may change its configuration before it starts a server.
type install struct {
	engine dockertest.Engine
	config docker.Config
}

func newInstall(t testing.TB, handler http.Handler) *install {
	engine := dockertest.Connect(t)
	binary, err := standIn()
	require.NoError(t, err)
	id := "test" + strings.ToLower(rand.Text()[:8])
	t.Cleanup(func() { engine.Purge(t, id) })
	return &install{engine: engine, config: docker.Config{Install: id, Binary: binary, Handler: handler}}
}

// setUp gives a parallel test an install of its own.
func setUp(t *testing.T) (*install, *runtimetest.Server) {
	t.Parallel()
	server := &runtimetest.Server{}
	return newInstall(t, server), server
}

func (i *install) Server(t *testing.T) (runtime.Runtime, func()) {
	rt, err := docker.New(i.config)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { rt.Run(ctx) })
	end := sync.OnceFunc(func() {
		cancel()
		running.Wait()
		require.NoError(t, rt.Close())
	})
	t.Cleanup(end)
	return rt, end
}

func (i *install) Leftovers(t *testing.T) []string { return i.engine.Leftovers(t, i.config.Install) }
func (i *install) Visible(t *testing.T) string     { return i.engine.Visible(t, i.config.Install) }

// awaitVisible waits for a text, since the engine takes in a container's output in its own time.
func (i *install) awaitVisible(t *testing.T, text string) {
	t.Helper()
	require.Eventually(t, func() bool { return strings.Contains(i.Visible(t), text) }, runtimetest.Patience, 50*time.Millisecond, text)
}
