package worker

import (
	"io/fs"
	"os"
	"strconv"
	"strings"
)

// cgroups is where a container sees its own control group.
var cgroups = os.DirFS("/sys/fs/cgroup")

// oomKills reads the kernel's count of out-of-memory kills, from cgroup v2 or v1.
func oomKills(cgroup fs.FS) int {
	for _, name := range []string{"memory.events", "memory/memory.oom_control"} {
		counters, _ := fs.ReadFile(cgroup, name)
		for line := range strings.Lines(string(counters)) {
			if count, ok := strings.CutPrefix(line, "oom_kill "); ok {
				kills, _ := strconv.Atoi(strings.TrimSpace(count))
				return kills
			}
		}
	}
	return 0
}
