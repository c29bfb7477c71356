package gitmirror

import (
	"context"
	"strings"

	"github.com/cenkalti/backoff/v7"
)

// maxConflicts is the most files that a Conflict names.
const maxConflicts = 100

// Conflict is why two commits cannot be merged.
type Conflict struct{ Files []string }

func (c *Conflict) Error() string { return "conflicts in " + strings.Join(c.Files, ", ") }

// Land makes the remote's ref contain the commit, and gives the ref's commit then. If the ref has
// commits of its own, the two are merged under that message, or the error is a *Conflict. Nothing
// is ever taken off the ref, and repeating it changes nothing.
func (m *Mirror) Land(ctx context.Context, commit, ref, message string) (string, error) {
	return persist(ctx, func() (string, error) {
		tips, err := m.sync(ctx, []string{ref})
		if err != nil {
			return "", err
		}
		joined, err := m.join(ctx, tips[ref], commit, message)
		if err != nil || joined == tips[ref] {
			return joined, backoff.Permanent(err)
		}
		return joined, m.push(ctx, joined, ref)
	})
}

// join gives a commit that contains both.
func (m *Mirror) join(ctx context.Context, tip, commit, message string) (string, error) {
	if tip == "" {
		return commit, nil
	}
	if contains, err := m.Contains(ctx, tip, commit); err != nil || contains {
		return tip, err
	}
	if contains, err := m.Contains(ctx, commit, tip); err != nil || contains {
		return commit, err
	}
	tree, conflicts, err := m.mergeTree(ctx, tip, commit)
	if err != nil {
		return "", err
	}
	if len(conflicts) > 0 {
		return "", &Conflict{Files: conflicts}
	}
	return m.git(ctx, "commit-tree", "-p", tip, "-p", commit, "-m", message, tree)
}

// Contains reports whether the ancestor is the commit or is in its history.
func (m *Mirror) Contains(ctx context.Context, commit, ancestor string) (bool, error) {
	_, err := m.git(ctx, "merge-base", "--is-ancestor", ancestor, commit)
	if saidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// Conflicts gives the files that keep two commits from being merged.
func (m *Mirror) Conflicts(ctx context.Context, ours, theirs string) ([]string, error) {
	if ours == theirs {
		return nil, nil
	}
	_, conflicts, err := m.mergeTree(ctx, ours, theirs)
	return conflicts, err
}

func (m *Mirror) mergeTree(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error) {
	output, err := m.git(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
	fields := strings.Split(strings.TrimRight(output, "\x00"), "\x00")
	if !saidNo(err) || output == "" {
		return fields[0], nil, err
	}
	for _, file := range fields[1:min(len(fields), 1+maxConflicts)] {
		conflicts = append(conflicts, text(file))
	}
	if len(conflicts) == 0 {
		// Such a conflict belongs to no one file.
		conflicts = []string{"a renamed directory"}
	}
	return "", conflicts, nil
}
