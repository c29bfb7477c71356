// Package datadir claims a data directory for one server at a time.
package datadir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// ErrInUse means that another server holds the directory.
var ErrInUse = errors.New("already in use by another cadenced")

// Dir is a claimed data directory.
type Dir struct {
	// Path is the directory's absolute path.
	Path string

	lock *flock.Flock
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
	lock := flock.New(filepath.Join(path, "lock"))
	claimed, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock the data directory: %w", err)
	}
	if !claimed {
		return nil, fmt.Errorf("the data directory %s is %w: stop that server, or set CADENCE_DATA_DIR to another directory", path, ErrInUse)
	}
	return &Dir{Path: path, lock: lock}, nil
}

// Close gives up the claim.
func (d *Dir) Close() error {
	return d.lock.Close()
}
