package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v7"

	"cadence/internal/retry"
)

// The entries of a cluster's directory.
const (
	passwordFile = "password"
	dataDir      = "data"
	stagingDir   = "data.new"
)

// cluster is a server's files, and the programs that work on them.
type cluster struct {
	dir string
	log *slog.Logger
	// scratch, if set, marks the files as disposable and keeps them while open.
	scratch *os.File

	// Set by prepare.
	account  account
	bin      string
	password string
}

// prepare finds programs that fit the cluster, and creates it if it is missing.
func (c *cluster) prepare(ctx context.Context) (err error) {
	if c.account, err = serverAccount(); err != nil {
		return err
	}
	if err := c.account.makePassable(c.dir); err != nil {
		return err
	}
	major, err := c.majorVersion()
	if err != nil {
		return err
	}
	if c.bin, err = findPrograms(ctx, c.account, major, c.log); err != nil {
		return err
	}
	if major == anyMajor {
		if err := c.create(ctx); err != nil {
			return err
		}
	}
	password, err := os.ReadFile(c.path(passwordFile))
	if err != nil {
		return err
	}
	c.password = strings.TrimSpace(string(password))
	// Files restored from a backup may have come back under another owner.
	return c.account.own(c.path(dataDir))
}

// majorVersion is the version of PostgreSQL that the cluster is bound to, or
// anyMajor if there is no cluster yet.
func (c *cluster) majorVersion() (int, error) {
	if _, err := os.Lstat(c.path(dataDir)); errors.Is(err, fs.ErrNotExist) {
		return anyMajor, nil
	}
	return readNumber(c.path(dataDir, "PG_VERSION"))
}

// create builds the cluster aside and renames it into place, so that a first
// start that is interrupted leaves nothing half made.
func (c *cluster) create(ctx context.Context) error {
	lock, err := c.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()

	staging, password := c.path(stagingDir), c.path(passwordFile)
	if err := errors.Join(
		os.RemoveAll(staging),
		os.Mkdir(staging, 0o700),
		c.account.own(staging),
		writeDurably(password, rand.Text()),
		c.account.own(password),
	); err != nil {
		return err
	}

	// Bytewise order cannot change with the system's libraries, as an index
	// needs; the character type is what lets search fold case beyond ASCII.
	ctype := "C.UTF-8"
	if runtime.GOOS == "darwin" {
		ctype = "en_US.UTF-8"
	}
	args := []string{
		"--pgdata", c.serverPath(stagingDir),
		"--username", superuser, "--pwfile", c.serverPath(passwordFile), "--auth", "scram-sha-256",
		"--encoding", "UTF8", "--locale", "C", "--lc-ctype", ctype,
	}
	if c.scratch != nil {
		args = append(args, "--no-sync")
	}
	initdb, err := c.spawn(lock, "initdb", args)
	if err != nil {
		return err
	}
	if err := initdb.wait(ctx); err != nil {
		return err
	}
	if err := os.Rename(staging, c.path(dataDir)); err != nil {
		return err
	}
	return lock.Sync()
}

// serve starts a postmaster on the cluster.
func (c *cluster) serve(ctx context.Context, settings []string) (*process, error) {
	lock, err := c.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Close()

	// The lock proves that this file is stale. PostgreSQL would believe it if
	// its process id had been reused, as is usual when a container restarts.
	if err := os.RemoveAll(c.pidFile()); err != nil {
		return nil, err
	}
	args := append([]string{"-D", c.serverPath(dataDir)}, settings...)
	if c.scratch != nil {
		args = append(args, "--fsync=off", "--synchronous_commit=off", "--full_page_writes=off")
	}
	return c.spawn(lock, "postgres", args)
}

// lock opens and locks the cluster's directory. Every PostgreSQL process
// inherits the lock, so getting it means that the last of an earlier server's
// has gone. A server that is still there has lost its owner, and is told to stop.
func (c *cluster) lock(ctx context.Context) (*os.File, error) {
	dir, err := os.Open(c.dir)
	if err != nil {
		return nil, err
	}
	try := func() (struct{}, error) {
		return struct{}{}, syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	}
	if _, err := try(); err == nil {
		return dir, nil
	}
	if pid, err := readNumber(c.pidFile()); err == nil {
		c.account.interrupt(ctx, pid)
	}
	_, err = retry.Do(ctx, try,
		backoff.WithBackOff(backoff.NewConstantBackOff(20*time.Millisecond)),
		backoff.WithMaxElapsedTime(time.Minute))
	if err != nil {
		_ = dir.Close()
		return nil, fmt.Errorf("wait for an earlier PostgreSQL to stop: %w", err)
	}
	return dir, nil
}

func (c *cluster) path(names ...string) string {
	return filepath.Join(c.dir, filepath.Join(names...))
}

func (c *cluster) pidFile() string {
	return c.path(dataDir, "postmaster.pid")
}

// serverPath is the path by which PostgreSQL reaches an entry of the directory.
// When it runs as another user it may be barred from the directories above, as
// from /root, so it goes through the descriptor that it inherits as its lock.
func (c *cluster) serverPath(name string) string {
	if c.account.isOther() && runtime.GOOS == "linux" {
		return "/proc/self/fd/3/" + name
	}
	path, _ := filepath.Abs(c.path(name))
	return path
}

// readNumber reads the positive number on a file's first line.
func readNumber(path string) (int, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	line, _, _ := strings.Cut(string(content), "\n")
	number, err := strconv.Atoi(line)
	if err != nil || number <= 0 {
		return 0, fmt.Errorf("%s is damaged", path)
	}
	return number, nil
}

func writeDurably(path, content string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_SYNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}
