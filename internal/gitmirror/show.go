package gitmirror

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"cadence/api/op"
)

// maxListingBytes bounds a list of commits or files, whose subjects and names can be of any length.
const maxListingBytes = 1 << 20

// Commits gives those that head has and base lacks, newest first, and whether there are more.
func (m *Mirror) Commits(ctx context.Context, base, head string) (commits []op.Commit, more bool, err error) {
	output, more, err := m.head(ctx, maxListingBytes,
		"log", "-z", "--topo-order", fmt.Sprint("--max-count=", op.MaxCommits+1), "--format=%H%n%at%n%an%n%s", base+".."+head, "--")
	for _, record := range records(output) {
		fields := strings.SplitN(text(record), "\n", 4)
		if len(commits) == op.MaxCommits || len(fields) < 4 {
			return commits, true, err
		}
		// git allows dates that JSON cannot hold. Those become the last that it can.
		seconds, _ := strconv.ParseUint(fields[1], 10, 37)
		commits = append(commits, op.Commit{ID: fields[0], At: time.Unix(int64(seconds), 0).UTC(), Author: fields[2], Subject: fields[3]})
	}
	return commits, more, err
}

// Diff gives what head has changed since it left base, under the path if there is one.
func (m *Mirror) Diff(ctx context.Context, base, head, path string) (op.Diff, error) {
	diff := func(limit int, options ...string) (string, bool, error) {
		args := append(append([]string{"diff", "--no-ext-diff", "--no-textconv", "--no-renames"}, options...), base+"..."+head, "--")
		if path != "" {
			args = append(args, path)
		}
		return m.head(ctx, limit, args...)
	}
	counts, moreFiles, err := diff(maxListingBytes, "--numstat", "-z")
	if err != nil {
		return op.Diff{}, err
	}
	patch, morePatch, err := diff(op.MaxPatchBytes, "--patch")
	if morePatch {
		patch = patch[:strings.LastIndex(patch, "\n")+1]
	}
	files := records(counts)
	shown := op.Diff{Commit: &head, Patch: text(patch), Truncated: moreFiles || morePatch || len(files) > op.MaxDiffFiles}
	for _, record := range files[:min(len(files), op.MaxDiffFiles)] {
		fields := strings.SplitN(record, "\t", 3)
		file := op.ChangedFile{Path: text(fields[2]), Binary: fields[0] == "-"}
		file.Added, _ = strconv.ParseInt(fields[0], 10, 64) // A binary file has no counts.
		file.Removed, _ = strconv.ParseInt(fields[1], 10, 64)
		shown.Files = append(shown.Files, file)
	}
	return shown, err
}

// records splits output at each NUL, and leaves out a last record that was cut short.
func records(output string) []string {
	all := strings.Split(output, "\x00")
	return all[:len(all)-1]
}
