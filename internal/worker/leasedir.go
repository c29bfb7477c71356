package worker

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"cadence/api/op"
)

// What a lease's directory holds, besides its scripts.
const (
	leaseDirPrefix = "cadence-lease-"
	payloadFile    = "payload.json"
	controlFile    = "control"
	notesFile      = "workspace.md"
	binDir         = "bin"
	workDir        = "work"
	homeDir        = "home"
	tempDir        = "tmp"
)

// leaseDir is the private directory that holds all of one dispatch's files.
type leaseDir struct {
	root string
	// external work also gets its working, home and temporary directories here.
	external bool
	// checkedOut means that the working directory is the task's branch, and unsaved that it has work
	// which the server could not be given.
	checkedOut, unsaved bool
	// lock is held while the directory is in use, which tells it from an abandoned one.
	lock *os.File
}

func newLeaseDir(lease Lease, payload op.Payload) (*leaseDir, error) {
	dir := &leaseDir{external: payload.Lease.Runtime != op.RuntimeContainer, checkedOut: wantsCheckout(payload)}
	pattern := fmt.Sprintf("%s%d-", leaseDirPrefix, lease.ID)
	root, err := os.MkdirTemp("", pattern)
	if err != nil && !dir.external {
		// An image need not have a /tmp that its user can write to. Every container has this.
		root, err = os.MkdirTemp("/dev/shm", pattern)
	}
	if err == nil {
		dir.root, err = filepath.Abs(root)
	}
	if err == nil {
		err = dir.fill(lease.CLI, payload)
	}
	if err != nil {
		dir.lock.Close()
		return nil, errors.Join(err, os.RemoveAll(root))
	}
	return dir, nil
}

func (d *leaseDir) fill(cli string, payload op.Payload) (err error) {
	if d.lock, err = lockDir(d.root, syscall.LOCK_EX); err != nil {
		return err
	}
	for _, name := range []string{binDir, workDir, homeDir, tempDir} {
		if err := os.Mkdir(d.path(name), 0o700); err != nil {
			return err
		}
	}
	if cli == "" {
		if cli, err = os.Executable(); err != nil {
			return err
		}
	}
	if err := os.Symlink(cli, filepath.Join(d.path(binDir), "cadence")); err != nil {
		return err
	}
	if _, err := d.write(controlFile, nil); err != nil {
		return err
	}
	encoded, err := json.Marshal(payload)
	if err != nil {
		return err
	}
	_, err = d.write(payloadFile, encoded)
	return err
}

func (d *leaseDir) path(name string) string { return filepath.Join(d.root, name) }

// write makes a file that only this user can read, and returns its path.
func (d *leaseDir) write(name string, content []byte) (string, error) {
	return d.path(name), os.WriteFile(d.path(name), content, 0o600)
}

// workDir is where scripts start. In a container with no checkout that is the image's own working directory.
func (d *leaseDir) workDir() string {
	if d.external || d.checkedOut {
		return d.path(workDir)
	}
	return ""
}

// setWorkAside moves the working directory to where nothing will remove it, and says how that went.
func (d *leaseDir) setWorkAside() string {
	aside := filepath.Join(filepath.Dir(d.root), strings.Replace(filepath.Base(d.root), leaseDirPrefix, "cadence-unsaved-", 1))
	if err := os.Rename(d.path(workDir), aside); err != nil {
		return fmt.Sprintf("the unsaved work could not be set aside: %v", err)
	}
	return "the unsaved work is left on the worker's machine, in " + aside
}

func (d *leaseDir) remove(logger *slog.Logger) {
	defer d.lock.Close()
	// Tools leave read-only directories behind, Go's module cache for one.
	_ = filepath.WalkDir(d.root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll reports what matters
		}
		return nil
	})
	if err := os.RemoveAll(d.root); err != nil {
		logger.Warn("a lease's directory could not be removed", "error", err)
	}
}

func lockDir(path string, how int) (*os.File, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(dir.Fd()), how); err != nil {
		dir.Close()
		return nil, err
	}
	return dir, nil
}

// removeAbandonedDirs clears up after this user's supervisors that were killed, since their
// payload files hold secrets.
func removeAbandonedDirs(logger *slog.Logger) {
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), leaseDirPrefix) {
			continue
		}
		dir := leaseDir{root: filepath.Join(os.TempDir(), entry.Name())}
		// The payload is written under the lock, so a directory without one may be just starting.
		payload, err := os.Lstat(dir.path(payloadFile))
		if err != nil || int(payload.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
			continue
		}
		if dir.lock, err = lockDir(dir.root, syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			dir.remove(logger)
		}
	}
}
