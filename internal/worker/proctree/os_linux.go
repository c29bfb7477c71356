package proctree

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// Conceal keeps other processes of the same user from reading this one's environment and memory.
func Conceal() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

// executable stays right after the file has been replaced by an upgrade.
func executable() (string, error) { return "/proc/self/exe", nil }

func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// groups returns the process groups of the keeper's descendants. The keeper leads a session of
// its own, so those groups hold nobody else. Signalling by group also reaches a child that is
// forked while we look.
func groups(int) []int {
	type process struct{ pid, group int }
	children := map[int][]process{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
		var state string
		var parent, group int
		if _, err := fmt.Sscan(string(afterName), &state, &parent, &group); err == nil {
			children[parent] = append(children[parent], process{pid, group})
		}
	}

	keeper := os.Getpid()
	var found []int
	for queue := children[keeper]; len(queue) > 0; queue = queue[1:] {
		queue = append(queue, children[queue[0].pid]...)
		// A process that is being reaped shows no group, and to kill(2) that means far more.
		if group := queue[0].group; group > 1 && group != keeper && !slices.Contains(found, group) {
			found = append(found, group)
		}
	}
	return found
}
