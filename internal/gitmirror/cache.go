// Package gitmirror is the server's use of the git program. It keeps a bare mirror of each
// repository, through which it serves history, pushes work, shows diffs and merges. A mirror is only
// a cache: all that is in it can be fetched again.
package gitmirror

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// idleLife is how long a mirror is kept after its last use.
const idleLife = 24 * time.Hour

// Cache is a directory of mirrors, which no other process uses.
type Cache struct {
	dir string
	// mu orders the making and removing of mirrors.
	mu sync.Mutex
	// fetching holds a channel for each mirror, which is full while a fetch is under way.
	fetching map[string]chan struct{}
}

// NewCache makes a cache in dir, which is created when it is first needed.
func NewCache(dir string) *Cache { return &Cache{dir: dir, fetching: map[string]chan struct{}{}} }

// Mirror is one repository's objects, and the way to its remote.
type Mirror struct {
	dir      string
	remote   Remote
	fetching chan struct{}
}

// Open returns the remote's mirror. Owners share none, so that none reads what another's credential fetched.
func (c *Cache) Open(ctx context.Context, owner int64, remote Remote) (*Mirror, error) {
	name := fmt.Sprintf("%d-%x.git", owner, sha256.Sum256([]byte(remote.URL)))
	c.mu.Lock()
	defer c.mu.Unlock()
	m := &Mirror{dir: filepath.Join(c.dir, name), remote: remote, fetching: c.fetching[name]}
	if err := os.Chtimes(m.dir, time.Time{}, time.Now()); err == nil && m.fetching != nil {
		return m, nil
	}
	if err := errors.Join(m.removeLeftovers(), os.MkdirAll(m.accessDir(), 0o700)); err != nil {
		return nil, err
	}
	if _, err := m.git(context.WithoutCancel(ctx), "init", "--quiet", "--bare", "--template="); err != nil {
		return nil, err
	}
	m.fetching = make(chan struct{}, 1)
	c.fetching[name] = m.fetching
	return m, nil
}

// removeLeftovers clears up after a server that was killed while it used the mirror.
func (m *Mirror) removeLeftovers() (err error) {
	for _, pattern := range []string{"access", "*.lock", "refs/heads/*.lock", "objects/pack/tmp_*"} {
		names, _ := fs.Glob(os.DirFS(m.dir), pattern)
		for _, name := range names {
			err = errors.Join(err, os.RemoveAll(filepath.Join(m.dir, name)))
		}
	}
	return err
}

func (m *Mirror) accessDir() string { return filepath.Join(m.dir, "access") }

// Tidy removes the mirrors that have been idle for a day, and repacks the others if they need it.
func (c *Cache) Tidy(ctx context.Context, now time.Time) error {
	entries, err := os.ReadDir(c.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		removed, failure := c.removeIfIdle(entry.Name(), now)
		if failure == nil && !removed {
			m := Mirror{dir: filepath.Join(c.dir, entry.Name())}
			_, failure = m.git(ctx, "-c", "gc.autoDetach=false", "gc", "--auto", "--quiet", "--prune=1.day.ago")
		}
		err = errors.Join(err, failure)
	}
	return err
}

func (c *Cache) removeIfIdle(name string, now time.Time) (bool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	dir := filepath.Join(c.dir, name)
	if info, err := os.Stat(dir); err != nil || now.Sub(info.ModTime()) < idleLife {
		return false, err
	}
	delete(c.fetching, name)
	return true, os.RemoveAll(dir)
}
