package postgres

import (
	"bufio"
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	ownerVariable = "POSTGRES_TEST_OWN"
	patience      = time.Minute
	tick          = 20 * time.Millisecond
)

var quiet = slog.New(slog.DiscardHandler)

// TestMain lets a test run this binary as a server's owner, to be signalled.
func TestMain(m *testing.M) {
	if dir, ok := os.LookupEnv(ownerVariable); ok {
		own(dir)
	}
	m.Run()
}

// own runs a server in dir, or a scratch one, and prints its URL and directory.
func own(dir string) {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	ctx := context.Background()
	start := func() (*Server, error) { return Start(ctx, dir, quiet) }
	if dir == "" {
		start = func() (*Server, error) { return StartScratch(ctx, quiet) }
	}
	server, err := start()
	if err != nil {
		panic(err)
	}
	fmt.Println(server.url("postgres"), server.cluster.dir)
	time.Sleep(time.Hour)
}

type owner struct {
	*exec.Cmd
	url, dir string
}

func startOwner(t *testing.T, dir string) owner {
	o := owner{Cmd: exec.CommandContext(t.Context(), os.Args[0])}
	o.Env = append(os.Environ(), ownerVariable+"="+dir)
	o.Stderr = os.Stderr
	o.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdout, err := o.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, o.Start())
	t.Cleanup(func() { _ = o.Wait() })
	_, err = fmt.Fscan(bufio.NewReader(stdout), &o.url, &o.dir)
	require.NoError(t, err)
	return o
}

// query runs one statement, and returns its first value if it has one.
func query(databaseURL, sql string) (string, error) {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	results, err := conn.PgConn().Exec(ctx, sql).ReadAll()
	if err != nil || len(results) == 0 || len(results[0].Rows) == 0 {
		return "", err
	}
	return string(results[0].Rows[0][0]), nil
}

func mustQuery(t *testing.T, databaseURL, sql string) string {
	t.Helper()
	value, err := query(databaseURL, sql)
	require.NoError(t, err)
	return value
}

func eventuallyGone(t *testing.T, path string) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, err := os.Stat(path)
		assert.ErrorIs(c, err, os.ErrNotExist)
	}, patience, tick)
}

// One cluster goes through every mishap in turn, as creating one takes seconds.
func TestDataOutlivesEveryMishap(t *testing.T) {
	t.Parallel()
	private := filepath.Join(t.TempDir(), "private")
	require.NoError(t, os.Mkdir(private, 0o700))
	dir := filepath.Join(private, "postgres")
	pidFile := filepath.Join(dir, dataDir, "postmaster.pid")
	const read = "SELECT word FROM kept"

	// A first start was interrupted.
	require.NoError(t, os.MkdirAll(filepath.Join(dir, stagingDir, "base"), 0o700))
	first := startOwner(t, dir)
	mustQuery(t, first.url, "CREATE TABLE kept AS SELECT 'safe' AS word")

	// Ctrl-C reaches the owner's whole process group.
	const startedAt = "SELECT pg_postmaster_start_time()"
	before := mustQuery(t, first.url, startedAt)
	require.NoError(t, syscall.Kill(-first.Process.Pid, syscall.SIGINT))
	require.Equal(t, before, mustQuery(t, first.url, startedAt))

	// The postmaster is killed.
	pid, err := readNumber(pidFile)
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	require.Eventually(t, func() bool {
		now, err := query(first.url, startedAt)
		return err == nil && now != before
	}, patience, tick)
	require.Equal(t, "safe", mustQuery(t, first.url, read))

	// The owner is killed.
	require.NoError(t, first.Process.Kill())
	eventuallyGone(t, pidFile)

	// A server is still running when the next starts.
	second := startOwner(t, dir)
	require.NoError(t, second.Process.Signal(syscall.SIGSTOP))
	server, err := Start(t.Context(), dir, quiet)
	require.NoError(t, err)
	require.NoError(t, second.Process.Kill())
	require.Equal(t, "safe", mustQuery(t, server.url("postgres"), read))
	require.Equal(t, "on", mustQuery(t, server.url("postgres"), "SHOW fsync"))
	require.Equal(t, "on", mustQuery(t, server.url("postgres"), "SHOW synchronous_commit"))
	require.NoError(t, server.Close())
	require.NoFileExists(t, pidFile)

	// The password is wrong.
	require.NoError(t, os.WriteFile(filepath.Join(dir, passwordFile), []byte("wrong"), 0o600))
	_, err = Start(t.Context(), dir, quiet)
	require.ErrorContains(t, err, "password authentication failed")

	info, err := os.Stat(private)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o700), info.Mode().Perm())
}

func TestScratchServerIsPrivateUnicodeAwareAndShortLived(t *testing.T) {
	t.Parallel()
	o := startOwner(t, "")

	require.Equal(t, "127.0.0.1", mustQuery(t, o.url, "SHOW listen_addresses"))
	guess, err := url.Parse(o.url)
	require.NoError(t, err)
	guess.User = url.UserPassword(superuser, "postgres")
	_, err = query(guess.String(), "SELECT 1")
	require.ErrorContains(t, err, "password authentication failed")

	mustQuery(t, o.url, "CREATE EXTENSION pg_trgm")
	require.Equal(t, "école", mustQuery(t, o.url, "SELECT lower('ÉCOLE')"))
	require.Equal(t, "1", mustQuery(t, o.url, "SELECT similarity('Привет', 'привет')"))

	require.NoError(t, o.Process.Kill())
	eventuallyGone(t, filepath.Dir(o.dir))
	_, err = query(o.url, "SELECT 1")
	require.Error(t, err)
}

func TestDamagedDataIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	precious := filepath.Join(dir, dataDir, "base")
	require.NoError(t, os.MkdirAll(precious, 0o700))

	_, err := Start(t.Context(), dir, quiet)
	require.ErrorContains(t, err, "PG_VERSION")
	require.DirExists(t, precious)
}

func TestRootLeavesAnotherUsersDataAlone(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can take another user's files")
	}
	const someone = 4242
	dir := t.TempDir()
	require.NoError(t, os.Chown(dir, someone, someone))
	_, err := Start(t.Context(), dir, quiet)
	require.ErrorContains(t, err, "belongs to user 4242")
	info, err := os.Stat(dir)
	require.NoError(t, err)
	assert.EqualValues(t, someone, info.Sys().(*syscall.Stat_t).Uid)
}
