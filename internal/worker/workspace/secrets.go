package workspace

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"cadence/api/op"
	"cadence/internal/redact"
)

const (
	// minSecretBytes leaves out values such as a test database's password, which any file may have by chance.
	minSecretBytes = 16
	// maxSearchedBytes bounds the memory that looking in one file takes.
	maxSearchedBytes = 16 << 20
)

// leak is a file's content, or a commit, that has a secret.
type leak struct {
	where  string
	masked []byte
}

// withoutSecrets gives the save as it is, unless its commits have one of the lease's secrets. A push
// cannot be taken back, so then it gives one commit of the same files with the secrets masked.
func (w *Workspace) withoutSecrets(ctx context.Context, save op.Save) (op.Save, error) {
	if len(w.Secrets) == 0 {
		return save, nil
	}
	leaks, err := w.leaksIn(ctx, save.Commit)
	if err != nil || len(leaks) == 0 {
		return save, err
	}
	tree, err := w.maskedTree(ctx, save.Commit, leaks)
	if err != nil {
		return op.Save{}, err
	}
	var places []string
	for _, leak := range leaks {
		places = append(places, leak.where)
	}
	slices.Sort(places)
	save.Fault = "the work left a secret in " + firstFew(slices.Compact(places)) +
		", where it has been masked (keep secrets out of the checkout, or list their files in .gitignore)"
	save.Commit, err = w.commit(ctx, tree, w.Message, w.Commit)
	return save, err
}

// mask leaves alone a secret that the repository had already.
func (w *Workspace) mask(ctx context.Context, content []byte) ([]byte, error) {
	for _, secret := range w.Secrets {
		if secret = strings.TrimSpace(secret); len(secret) < minSecretBytes || !bytes.Contains(content, []byte(secret)) {
			continue
		}
		search := []string{"grep", "--quiet", "--fixed-strings", "--all-match", "-f", "-", w.Commit, w.BaseCommit, "--"}
		if err := w.run(ctx, command{args: search, stdin: strings.NewReader(secret)}); saidNo(err) {
			content = bytes.ReplaceAll(content, []byte(secret), []byte(redact.Mask))
		} else if err != nil {
			return nil, err
		}
	}
	return content, nil
}

// leaksIn searches all that the commit adds to what came from the server, and gives its finds by id.
func (w *Workspace) leaksIn(ctx context.Context, commit string) (map[string]leak, error) {
	objects, err := w.git(ctx, slices.Concat([]string{"rev-list", "--objects", commit, "--not"}, w.given(), []string{"--"})...)
	if err != nil || objects == "" {
		return nil, err
	}
	contents, out := io.Pipe()
	defer contents.Close()
	go func() {
		show := []string{"cat-file", "--buffer", "--batch=%(objectname) %(objecttype) %(objectsize) %(rest)"}
		out.CloseWithError(w.run(ctx, command{args: show, stdin: strings.NewReader(objects + "\n"), stdout: out}))
	}()
	return w.searchObjects(ctx, bufio.NewReader(contents))
}

func (w *Workspace) searchObjects(ctx context.Context, objects *bufio.Reader) (map[string]leak, error) {
	leaks := map[string]leak{}
	for {
		header, err := objects.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return leaks, nil
		}
		if err != nil {
			return nil, err
		}
		fields := strings.SplitN(strings.TrimSuffix(header, "\n"), " ", 4)
		if len(fields) < 4 {
			return nil, fmt.Errorf("git cat-file: %s", strings.TrimSpace(header))
		}
		id, kind, path := fields[0], fields[1], fields[3]
		size, _ := strconv.Atoi(fields[2]) // git wrote it.
		if kind == "tree" || size > maxSearchedBytes {
			if _, err := objects.Discard(size + 1); err != nil {
				return nil, err
			}
			continue
		}
		content := make([]byte, size+1) // A newline follows it.
		if _, err := io.ReadFull(objects, content); err != nil {
			return nil, err
		}
		masked, err := w.mask(ctx, content[:size])
		if err != nil {
			return nil, err
		}
		if !bytes.Equal(masked, content[:size]) {
			leaks[id] = leak{where: cmp.Or(path, "a commit's message"), masked: masked}
		}
	}
}

func (w *Workspace) maskedTree(ctx context.Context, commit string, leaks map[string]leak) (string, error) {
	listing, err := w.git(ctx, "ls-tree", "-r", "-z", commit)
	if err != nil {
		return "", err
	}
	for id, leak := range leaks {
		masked, err := w.ask(ctx, command{args: []string{"hash-object", "-w", "--stdin"}, stdin: bytes.NewReader(leak.masked)})
		if err != nil {
			return "", err
		}
		listing = strings.ReplaceAll(listing, " blob "+id+"\t", " blob "+masked+"\t")
	}
	return w.treeOf(ctx, func(index scratchIndex) error { return index.update(ctx, listing) })
}
