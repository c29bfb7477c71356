package gitmirror

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v7"

	"cadence/internal/retry"
)

const (
	// Heads is where a repository keeps its branches.
	Heads = "refs/heads/"

	fetchTimeout = 30 * time.Minute
	remoteTries  = 3
	// localReceiver takes a push into a repository on the server's disk without running its programs.
	localReceiver = "git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c receive.denyCurrentBranch=refuse receive-pack"
)

// reach runs a command that speaks to the remote.
func (m *Mirror) reach(ctx context.Context, args ...string) (string, error) {
	dir, err := os.MkdirTemp(m.accessDir(), "")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	env, err := m.remote.access(dir)
	if err != nil {
		return "", err
	}
	var stdout bytes.Buffer
	err = m.run(ctx, command{args: args, env: env, stdout: &stdout})
	return stdout.String(), err
}

// persist tries a few times, since git does not say which of its failures will pass.
func persist[T any](ctx context.Context, try func() (T, error)) (T, error) {
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval, waits.Multiplier = 200*time.Millisecond, 4
	return retry.Do(ctx, try, backoff.WithBackOff(waits), backoff.WithMaxTries(remoteTries))
}

// Sync gives the commit that each ref has at the remote now, or nothing for one that is not there.
// The mirror then has those commits.
func (m *Mirror) Sync(ctx context.Context, refs ...string) (map[string]string, error) {
	return persist(ctx, func() (map[string]string, error) { return m.sync(ctx, refs) })
}

func (m *Mirror) sync(ctx context.Context, refs []string) (map[string]string, error) {
	listing, err := m.reach(ctx, append([]string{"ls-remote", "--", m.remote.URL}, refs...)...)
	if err != nil {
		return nil, err
	}
	tips := map[string]string{}
	for line := range strings.Lines(listing) {
		// ls-remote also lists refs that only end with what was asked for.
		if commit, ref, _ := strings.Cut(strings.TrimSpace(line), "\t"); slices.Contains(refs, ref) {
			tips[ref] = commit
		}
	}
	if len(m.lacking(ctx, tips)) == 0 {
		return tips, nil
	}
	if err := m.fetch(ctx, tips); err != nil {
		return nil, err
	}
	if len(m.lacking(ctx, tips)) > 0 {
		return nil, &Error{Message: "a branch was rewritten while it was being fetched"}
	}
	return tips, nil
}

// lacking gives the refspecs that fetch what the mirror does not have.
func (m *Mirror) lacking(ctx context.Context, tips map[string]string) (refspecs []string) {
	for ref, commit := range tips {
		if !m.Has(ctx, commit) {
			// Flat names cannot clash as a and a/b do, when one branch has taken another's place.
			refspecs = append(refspecs, "+"+ref+":"+Heads+strings.ReplaceAll(ref, "/", "%"))
		}
	}
	return refspecs
}

// fetch goes on if ctx ends, so that a repository too large for one call is ready for a later one.
func (m *Mirror) fetch(ctx context.Context, tips map[string]string) error {
	select {
	case m.fetching <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	done := make(chan error, 1)
	go func() {
		defer func() { <-m.fetching }()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), fetchTimeout)
		defer cancel()
		var err error
		if refspecs := m.lacking(ctx, tips); len(refspecs) > 0 {
			fetch := []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--", m.remote.URL}
			_, err = m.reach(ctx, append(fetch, refspecs...)...)
		}
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Has reports whether the id is that of a commit in the mirror.
func (m *Mirror) Has(ctx context.Context, id string) bool {
	kind, err := m.git(ctx, "cat-file", "-t", "--end-of-options", id)
	return err == nil && kind == "commit"
}

// WritePack writes the commits with all their history.
func (m *Mirror) WritePack(ctx context.Context, w io.Writer, commits ...string) error {
	return m.run(ctx, command{
		args:  []string{"pack-objects", "--quiet", "--revs", "--delta-base-offset", "--stdout"},
		stdin: strings.NewReader(strings.Join(commits, "\n") + "\n"), stdout: w,
	})
}

// ReadPack adds a worker's objects, if they are well formed and point to nothing that is missing.
func (m *Mirror) ReadPack(ctx context.Context, pack []byte) error {
	return m.run(ctx, command{args: []string{"index-pack", "--stdin", "--fix-thin", "--strict"}, stdin: bytes.NewReader(pack)})
}

// push is never forced, so the remote refuses it unless the commit has all that the ref has.
func (m *Mirror) push(ctx context.Context, commit, ref string) error {
	args := []string{"-c", "advice.pushUpdateRejected=false", "push", "--quiet"}
	if filepath.IsAbs(m.remote.URL) {
		args = append(args, "--receive-pack="+localReceiver)
	}
	_, err := m.reach(ctx, append(args, "--", m.remote.URL, commit+":"+ref)...)
	return err
}
