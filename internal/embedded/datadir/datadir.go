// Package datadir claims a data directory for one server at a time.
package datadir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// ErrInUse means that another server holds the directory.
var ErrInUse = errors.New("already in use by another cadenced")

// Dir is a claimed data directory.
type Dir struct {
	// Path is the directory's absolute path.
	Path string

	// lock is a bare descriptor because an os.File is closed when it is
	// collected, which would end the claim of a caller that kept only Path.
	lock int
}

// Open claims the directory at path, creating it for this user alone if it is
// missing. The claim lasts until Close or the end of the process, however that
// comes, so there is never a stale lock to clear.
func Open(path string) (*Dir, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("find the data directory: %w", err)
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("create the data directory: %w", err)
	}
	lock, err := syscall.Open(filepath.Join(path, "lock"), syscall.O_RDWR|syscall.O_CREAT|syscall.O_CLOEXEC, 0o600)
	if err != nil {
		return nil, fmt.Errorf("open the data directory %s: %w", path, err)
	}
	if err := syscall.Flock(lock, syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = syscall.Close(lock)
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, fmt.Errorf("the data directory %s is %w: stop that server, or set CADENCE_DATA_DIR to another directory", path, ErrInUse)
		}
		return nil, fmt.Errorf("lock the data directory %s: %w", path, err)
	}
	return &Dir{Path: path, lock: lock}, nil
}

// Close gives up the claim. Call it once.
func (d *Dir) Close() error {
	return syscall.Close(d.lock)
}
