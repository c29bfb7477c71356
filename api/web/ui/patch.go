package ui

import (
	"strings"
)

// patchRun is some lines of a patch that are drawn alike.
type patchRun struct{ class, text string }

var patchClasses = map[byte]string{'+': "added", '-': "removed", '@': "hunk"}

// patchRuns reads one file's unified diff, from its first hunk. A diff with none, as of a binary
// file, is shown whole.
func patchRuns(patch string) (runs []patchRun) {
	if start := strings.Index(patch, "\n@@ "); start >= 0 && !strings.HasPrefix(patch, "@@ ") {
		patch = patch[start+1:]
	}
	start, end := 0, 0
	for line := range strings.Lines(patch) {
		if class := patchClasses[line[0]]; len(runs) == 0 || runs[len(runs)-1].class != class {
			runs, start = append(runs, patchRun{class: class}), end
		}
		end += len(line)
		runs[len(runs)-1].text = patch[start:end]
	}
	return runs
}
