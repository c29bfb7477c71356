package workspace

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"cadence/api/op"
)

// state is how the work has left the repository.
type state struct {
	// tree is what is in the working directory, and headTree what was last committed.
	tree, headTree string
	head, headRef  string
	// tip is the task's branch, and merging the other side of an unfinished merge.
	tip, merging string
	unresolved   []string
}

// Snapshot gives one commit with all the work so far, committed or not, and with all that the branch
// had. It touches no ref, index or file of the work's, which may still be running.
func (w *Workspace) Snapshot(ctx context.Context) (save op.Save, err error) {
	s, err := w.read(ctx)
	if err != nil {
		return save, err
	}
	save.Commit = s.head
	if s.tree != s.headTree || s.merging != "" {
		if save.Commit, err = w.commit(ctx, s.tree, w.Message, s.head, s.merging); err != nil {
			return op.Save{}, err
		}
	}
	// Work may have moved to a branch of its own, or may only have looked at another commit.
	leftBehind, err := w.anyOf(ctx, s.tip, save.Commit)
	if err != nil {
		return op.Save{}, err
	}
	isNew, err := w.anyOf(ctx, save.Commit, append(w.given(), s.tip)...)
	if err != nil {
		return op.Save{}, err
	}
	switch {
	case w.has("rebase-merge") || w.has("rebase-apply"):
		save.Fault = "the work stopped in the middle of a rebase"
	case len(s.unresolved) > 0:
		save.Fault = "the work left conflicts unresolved in " + firstFew(s.unresolved)
	case s.headRef != w.branchRef() && !isNew:
		save.Commit = s.tip
	case leftBehind:
		save.Fault = "the work ended away from " + w.Branch + ", on commits that do not follow from it"
	}
	for _, earlier := range []string{s.tip, w.Commit} {
		if save.Commit, err = w.keeping(ctx, save.Commit, earlier); err != nil {
			return op.Save{}, err
		}
	}
	return w.withoutSecrets(ctx, save)
}

func firstFew(names []string) string { return strings.Join(names[:min(len(names), 10)], ", ") }

// keeping gives a commit with the same files that has earlier in its history. That lets work amend
// and rebase, although a branch only ever moves forward.
func (w *Workspace) keeping(ctx context.Context, commit, earlier string) (string, error) {
	if dropped, err := w.anyOf(ctx, earlier, commit); err != nil || !dropped {
		return commit, err
	}
	return w.commit(ctx, commit+"^{tree}", "Take up rewritten history", earlier, commit)
}

// given lists the commits that came from the server.
func (w *Workspace) given() []string {
	commits := []string{w.Commit, w.BaseCommit}
	for _, rescue := range w.Rescues {
		commits = append(commits, rescue.Commit)
	}
	return commits
}

// anyOf reports whether the commit has any history that the others lack.
func (w *Workspace) anyOf(ctx context.Context, commit string, others ...string) (bool, error) {
	if slices.Contains(others, commit) {
		return false, nil
	}
	found, err := w.git(ctx, slices.Concat([]string{"rev-list", "--max-count=1", commit, "--not"}, others, []string{"--"})...)
	return found != "", err
}

func (w *Workspace) commit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", message, tree}
	for _, parent := range parents {
		if parent != "" {
			args = append(args, "-p", parent)
		}
	}
	key := strings.Join(args, " ")
	if commit := w.made[key]; commit != "" {
		return commit, nil
	}
	commit, err := w.git(ctx, args...)
	if w.made == nil {
		w.made = map[string]string{}
	}
	w.made[key] = commit
	return commit, err
}

func (w *Workspace) read(ctx context.Context) (s state, err error) {
	for name, into := range map[string]*string{"HEAD": &s.head, "HEAD^{tree}": &s.headTree, "MERGE_HEAD": &s.merging, w.branchRef(): &s.tip} {
		if *into, err = w.lookUp(ctx, "rev-parse", "--quiet", "--verify", name); err != nil {
			return s, err
		}
	}
	s.tip = cmp.Or(s.tip, w.Commit)
	if s.headRef, err = w.lookUp(ctx, "symbolic-ref", "--quiet", "HEAD"); err != nil {
		return s, err
	}
	if s.unresolved, err = w.unresolved(ctx); err != nil {
		return s, err
	}
	s.tree, err = w.workingTree(ctx)
	return s, err
}

// unresolved gives the conflicted files that still have their markers. One that was mended and
// never added counts as resolved.
func (w *Workspace) unresolved(ctx context.Context) ([]string, error) {
	unmerged, err := w.git(ctx, "ls-files", "--unmerged", "-z")
	if err != nil || unmerged == "" {
		return nil, err
	}
	search := []string{"grep", "--files-with-matches", "-e", "^<<<<<<< ", "--"}
	for entry := range strings.SplitSeq(strings.TrimSuffix(unmerged, "\x00"), "\x00") {
		_, file, _ := strings.Cut(entry, "\t")
		search = append(search, ":(literal)"+file)
	}
	marked, err := w.lookUp(ctx, search...)
	return slices.Compact(strings.FieldsFunc(marked, func(r rune) bool { return r == '\n' })), err
}

// Pack gives the objects that the server lacks to have the commit.
func (w *Workspace) Pack(ctx context.Context, commit string) ([]byte, error) {
	var pack limitedBuffer
	err := w.run(ctx, command{
		args:  []string{"pack-objects", "--quiet", "--revs", "--thin", "--delta-base-offset", "--stdout"},
		stdin: strings.NewReader(fmt.Sprintf("%s\n^%s\n^%s\n", commit, w.Commit, w.BaseCommit)), stdout: &pack,
	})
	if pack.full {
		return nil, errTooLarge
	}
	return pack.kept.Bytes(), err
}

var errTooLarge = fmt.Errorf("the changes are over the limit of %d MiB; list what is built or downloaded in .gitignore", op.MaxPackBytes>>20)

type limitedBuffer struct {
	kept bytes.Buffer
	full bool
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if b.full = b.kept.Len()+len(p) > op.MaxPackBytes; b.full {
		return 0, errTooLarge
	}
	return b.kept.Write(p)
}
