package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// scratchIndex is an index of our own, which neither needs nor takes the lock on the work's.
type scratchIndex struct {
	*Workspace
	path string
}

// treeOf gives the tree of an index that starts empty and is then filled.
func (w *Workspace) treeOf(ctx context.Context, fill func(scratchIndex) error) (string, error) {
	dir, err := os.MkdirTemp(w.gitPath(""), "cadence-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	index := scratchIndex{Workspace: w, path: filepath.Join(dir, "index")}
	if err := fill(index); err != nil {
		return "", err
	}
	return index.git(ctx, "", "write-tree")
}

func (x scratchIndex) git(ctx context.Context, input string, args ...string) (string, error) {
	return x.ask(ctx, command{args: args, env: []string{"GIT_INDEX_FILE=" + x.path}, stdin: strings.NewReader(input)})
}

// update takes entries as ls-tree -z prints them.
func (x scratchIndex) update(ctx context.Context, entries string) error {
	_, err := x.git(ctx, entries, "update-index", "-z", "--index-info")
	return err
}

// workingTree gives the tree of all that is in the working directory and is not ignored.
func (w *Workspace) workingTree(ctx context.Context) (string, error) {
	return w.treeOf(ctx, func(index scratchIndex) error {
		// git replaces an index and never rewrites one, so a link is a copy. It keeps the time by which
		// git knows which entries to distrust.
		if err := os.Link(w.gitPath("index"), index.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := index.openNestedRepositories(ctx); err != nil {
			return err
		}
		_, err := index.git(ctx, "", "add", "--all")
		return err
	})
}

// openNestedRepositories has git take the files of a repository inside this one, as many project
// generators leave. Otherwise it would keep only the id of a commit that nobody has, or fail for
// want of one. git looks inside a directory that has an entry, and then drops one that has no file.
func (x scratchIndex) openNestedRepositories(ctx context.Context) error {
	const emptyFile = "100644 blob e69de29bb2d1d6434b8b29ae775ad8c2e48c5391\t"
	modules, err := x.lookUp(ctx, "config", "--file", ".gitmodules", "-z", "--get-regexp", `\.path$`)
	if err != nil {
		return err
	}
	var opened []string
	for {
		listing, err := x.git(ctx, "", "ls-files", "--stage", "--others", "--exclude-standard", "-z")
		if err != nil {
			return err
		}
		var entries strings.Builder
		for entry := range strings.SplitSeq(listing, "\x00") {
			dir, nested := strings.CutSuffix(entry, "/")
			if strings.HasPrefix(entry, "160000 ") {
				_, dir, _ = strings.Cut(entry, "\t")
				_, err := os.Lstat(filepath.Join(x.Dir, dir, ".git"))
				nested = err == nil
			}
			if nested && !strings.Contains(modules, "\n"+dir+"\x00") && !slices.Contains(opened, dir) {
				opened = append(opened, dir)
				entries.WriteString(emptyFile + dir + "/.cadence-placeholder\x00")
			}
		}
		if entries.Len() == 0 {
			return nil
		}
		if err := x.update(ctx, entries.String()); err != nil {
			return err
		}
	}
}
