// Package docker runs workers on a Docker engine. The engine is the only record: all that a worker
// has is found again by its labels, so any call can follow a crash of the one before.
package docker

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"os"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/moby/moby/client"

	"cadence/internal/runtime"
)

// DefaultSubnets is the range that workers' networks are cut from. It holds 4,096 of them, and is
// outside the pools that Docker itself hands out.
const DefaultSubnets = "10.203.0.0/16"

// DefaultMaxProcesses is how many processes and threads a container may have.
const DefaultMaxProcesses = 4096

// Config says how to run workers. Install, Binary and one of Handler and WorkerURL are required.
type Config struct {
	// Install tells this install's containers from those of others on the same engine.
	Install string
	// Binary is the path of a static Linux `cadence` binary. It is first read when a worker starts.
	Binary string
	// Handler answers the requests that workers send through their tunnels.
	Handler http.Handler
	// WorkerURL, if set, is an address of the server that containers call directly instead.
	WorkerURL string
	// Host is the engine's address. Empty means DOCKER_HOST, or else Docker's default.
	Host string
	// Subnets replaces DefaultSubnets.
	Subnets netip.Prefix
	// MaxProcesses replaces DefaultMaxProcesses.
	MaxProcesses int64
	// Logger replaces slog's default.
	Logger *slog.Logger
}

// Runtime is a runtime.Runtime on one Docker engine.
type Runtime struct {
	config   Config
	engine   *client.Client
	engineID string
	binary   *binaryVolume
	tunnels  *tunnels
	turns    turns[runtime.Worker]
	hostCPUs atomic.Int64 // zero until the engine has been asked
}

var _ runtime.Runtime = (*Runtime)(nil)

var installPattern = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9_-]*$`)

// New checks the configuration. It does not call the engine, so it succeeds where none is running.
// Keep Run going for as long as the server serves, and Close the runtime afterwards.
func New(config Config) (*Runtime, error) {
	config.Subnets = cmp.Or(config.Subnets, netip.MustParsePrefix(DefaultSubnets)).Masked()
	config.MaxProcesses = cmp.Or(config.MaxProcesses, DefaultMaxProcesses)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	switch {
	case !installPattern.MatchString(config.Install):
		return nil, fmt.Errorf("the install's id %q cannot be part of a container's name", config.Install)
	case config.Handler == nil && config.WorkerURL == "":
		return nil, errors.New("workers need a handler or a URL to reach the server")
	case !config.Subnets.Addr().Is4() || config.Subnets.Bits() > smallestSubnetBits:
		return nil, fmt.Errorf("the range for workers' networks must be IPv4 and /%d or larger, not %s",
			smallestSubnetBits, config.Subnets)
	}

	options := []client.Opt{client.FromEnv}
	if config.Host != "" {
		options = append(options, client.WithHost(config.Host))
	}
	engine, err := client.New(options...)
	if err != nil {
		return nil, fmt.Errorf("configure the Docker client: %w", err)
	}
	hostname, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	return &Runtime{
		config:   config,
		engine:   engine,
		engineID: engineID(engine.DaemonHost(), hostname),
		binary:   &binaryVolume{engine: engine, install: config.Install, path: config.Binary},
		tunnels:  newTunnels(engine, config.Handler, config.Logger),
	}, nil
}

// EngineID is a short name that is the same for all servers that use this engine, and fit for
// naming a Temporal task queue. It comes from the engine's address, not from the engine.
func (r *Runtime) EngineID() string { return r.engineID }

// Close drops the tunnels. Workers carry on, and the next server to Run picks them up.
func (r *Runtime) Close() error {
	r.tunnels.close()
	return r.engine.Close()
}

// engineID adds the host's name to an address that means another engine on each machine.
func engineID(address, hostname string) string {
	if remote, ok := strings.CutPrefix(address, "tcp://"); !ok || isLoopback(remote) {
		address = hostname + " " + address
	}
	sum := sha256.Sum256([]byte(address))
	return fmt.Sprintf("%x", sum[:6])
}

func isLoopback(hostPort string) bool {
	address, _ := netip.ParseAddrPort(hostPort)
	return address.Addr().IsLoopback() || strings.HasPrefix(hostPort, "localhost:")
}
