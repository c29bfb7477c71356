//go:build linux

package chaos

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	dockerclient "github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/internal/embedded/postgres"
	"cadence/internal/runtime/docker/dockertest"
)

// patience is how long anything may take to come back. It is long for busy machines.
const patience = 3 * time.Minute

var silent = slog.New(slog.DiscardHandler)

// logTo returns a log that is kept with a failed run's files.
func logTo(t *testing.T, dir, name string, copies ...io.Writer) *slog.Logger {
	file, err := os.Create(filepath.Join(dir, name))
	require.NoError(t, err)
	t.Cleanup(func() { _ = file.Close() })
	return slog.New(slog.NewTextHandler(io.MultiWriter(append(copies, file)...), &slog.HandlerOptions{Level: slog.LevelDebug}))
}

// eventually tries until try succeeds, and gives its last error if patience runs out first.
func eventually(try func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(250 * time.Millisecond) {
		if err := try(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// daemon is a program that the test starts, stops and starts again.
type daemon struct {
	args, env []string
	logFile   string
	// ready gives nil once the program answers.
	ready func(context.Context) error

	cmd *exec.Cmd
}

func (d *daemon) start() error {
	log, err := os.OpenFile(d.logFile, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(d.args[0], d.args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = d.env, log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	if err := cmd.Start(); err != nil {
		return err
	}
	if d.cmd = cmd; d.ready == nil {
		return nil
	}
	return eventually(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		if err := d.ready(ctx); err != nil {
			return fmt.Errorf("%w; see %s", err, d.logFile)
		}
		return nil
	})
}

func (d *daemon) stop(signal os.Signal) {
	if d.cmd != nil {
		_ = d.cmd.Process.Signal(signal)
		_ = d.cmd.Wait()
		d.cmd = nil
	}
}

// dockerEngine is an engine that nothing else uses.
type dockerEngine struct {
	daemon
	dockertest.Engine
	host string
}

// startDocker gives nil if this process cannot run an engine.
func startDocker(t *testing.T, dir string) *dockerEngine {
	if _, err := exec.LookPath("dockerd"); err != nil || os.Geteuid() != 0 {
		return nil
	}
	host, config := "unix://"+filepath.Join(dir, "docker.sock"), filepath.Join(dir, "docker.json")
	require.NoError(t, os.WriteFile(config, []byte("{}"), 0o600))
	client, err := dockerclient.New(dockerclient.WithHost(host))
	require.NoError(t, err)
	engine := &dockerEngine{Client: client, host: host,
		args: []string{
			// In the machine's own network, --bridge=none would delete another engine's docker0.
			"unshare", "--net", "--mount", "dockerd", "--bridge=none", "--iptables=false", "--ip-masq=false", "--ip-forward=false",
			"--config-file", config, "--host", host, "--pidfile", filepath.Join(dir, "docker.pid"),
			"--data-root", filepath.Join(dir, "docker"), "--exec-root", filepath.Join(dir, "exec"),
			"--containerd-namespace", filepath.Base(dir), "--containerd-plugins-namespace", filepath.Base(dir) + "-plugins",
		},
		env: []string{"PATH=" + os.Getenv("PATH")}, logFile: filepath.Join(dir, "docker.log"),
		ready: func(ctx context.Context) error {
			_, err := client.Ping(ctx, dockerclient.PingOptions{})
			return err
		}}
	t.Cleanup(func() {
		_ = client.Close()
		engine.stop(syscall.SIGTERM)
	})
	require.NoError(t, engine.start())
	return engine
}

// database is a PostgreSQL server that flushes its commits, as the one of most tests does not.
type database struct {
	*pgxpool.Pool
	url, dataDir string
}

func startDatabase(t *testing.T, dir string) *database {
	server, err := postgres.Start(t.Context(), filepath.Join(dir, "postgres"), logTo(t, dir, "postgres.log"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	url, err := server.Database(t.Context(), "cadence")
	require.NoError(t, err)
	pool, err := pgxpool.New(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	return &database{Pool: pool, url: url, dataDir: filepath.Join(dir, "postgres", "data")}
}

func (d *database) postmaster() (pid int, err error) {
	pidFile, err := os.ReadFile(filepath.Join(d.dataDir, "postmaster.pid"))
	if err != nil {
		return 0, err
	}
	firstLine, _, _ := strings.Cut(string(pidFile), "\n")
	return strconv.Atoi(firstLine)
}

// freeze stops all of PostgreSQL's processes. Its connections stay open, and new ones are accepted.
func (d *database) freeze() (thaw func() error, err error) {
	pid, err := d.postmaster()
	if err != nil {
		return nil, err
	}
	err = syscall.Kill(pid, syscall.SIGSTOP)
	var children []int
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, file := range statuses {
		if status, _ := os.ReadFile(file); strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", pid)) {
			child, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			children, err = append(children, child), errors.Join(err, syscall.Kill(child, syscall.SIGSTOP))
		}
	}
	return func() (err error) {
		for _, frozen := range append(children, pid) {
			err = errors.Join(err, syscall.Kill(frozen, syscall.SIGCONT))
		}
		return err
	}, err
}

// crash stops PostgreSQL without a checkpoint. It is restarted by itself, but cannot come up until
// restore has given it back its configuration.
func (d *database) crash() (restore func() error, err error) {
	pid, err := d.postmaster()
	if err != nil {
		return nil, err
	}
	config := filepath.Join(d.dataDir, "postgresql.conf")
	ping := func() error { return d.Ping(context.Background()) }
	restore = func() error { return errors.Join(os.Rename(config+".aside", config), eventually(ping)) }
	return restore, errors.Join(os.Rename(config, config+".aside"), syscall.Kill(pid, syscall.SIGQUIT), eventually(func() error {
		if ping() == nil {
			return errors.New("PostgreSQL still answers")
		}
		return nil
	}))
}
