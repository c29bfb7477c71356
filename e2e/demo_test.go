package e2e

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/e2e/rig"
	"cadence/internal/testkit"
)

// processes gives each live process's parent, by id.
func processes(t *testing.T) map[string]string {
	table, err := exec.Command("ps", "-A", "-o", "pid=,ppid=,stat=").Output()
	require.NoError(t, err)
	parents := map[string]string{}
	for line := range strings.Lines(string(table)) {
		if columns := strings.Fields(line); !strings.HasPrefix(columns[2], "Z") {
			parents[columns[0]] = columns[1]
		}
	}
	return parents
}

// watchDescendants notes the server's descendants, and returns what waits until they have all gone.
func watchDescendants(t *testing.T, server *rig.Server) (awaitGone func()) {
	parents, family := processes(t), []string{string(op.ID(int64(server.PID())))}
	for i := 0; i < len(family); i++ {
		for id, parent := range parents {
			if parent == family[i] {
				family = append(family, id)
			}
		}
	}
	require.NotEmpty(t, family[1:])
	return func() {
		rig.Await(t, "the server's processes to exit", func() []string {
			alive := processes(t)
			return slices.DeleteFunc(slices.Clone(family), func(id string) bool { return alive[id] == "" })
		}, func(left []string) bool { return len(left) == 0 })
	}
}

func TestTheDemo(t *testing.T) {
	idle.enter(t)
	server := rig.Own(t)
	server.Command = "demo"
	starts := 0
	start := func() rig.Space {
		require.NoError(t, server.Start())
		starts++
		rig.Await(t, "what to try next", server.Log, func(log string) bool { return strings.Count(log, "Ctrl-C stops the demo") == starts })
		return rig.Space{Kit: testkit.Remote(t, server.URL, server.Token(), "DEMO")}
	}
	s := start()
	samples := func() []op.Task {
		tasks := s.Admin.Do(op.TasksList, op.TaskFilter{Label: "sample"}).Items
		slices.Reverse(tasks)
		return tasks
	}
	tasks := samples()
	require.Len(t, tasks, 6)
	misspelt, incomplete := tasks[1], tasks[2]
	assert.Contains(t, server.Log(), "cadence tasks explain "+incomplete.Key)

	s.AwaitClaim(tasks[0], 1)
	s.CLI("pools", "update", "reviewers", "--paused")
	awaitGone := watchDescendants(t, server)
	require.NoError(t, server.Interrupt())
	awaitGone()

	s = start()
	assert.Len(t, samples(), 6)
	assert.Equal(t, "false\nfalse\ntrue\n", s.CLI("pools", "list", "--field", "items.paused"), "only a person's pause stays")
	assert.Contains(t, server.Log(), "cadence pools update reviewers --paused=false --space DEMO")
	s.CLI("pools", "update", "reviewers", "--paused=false")
	advice := regexp.MustCompile(`cadence tasks update .* --space DEMO`).FindString(s.AwaitHold(incomplete).Reason)
	act := s.Cmd()
	act.Path, act.Args = "/bin/sh", []string{"sh", "-c", `PATH=$1:$PATH; ` + advice, "sh", filepath.Dir(rig.Binary("cadence"))}
	output, err := act.CombinedOutput()
	require.NoError(t, err, "%s", output)

	var unsuccessful []string
	for _, task := range tasks {
		assert.Equal(t, op.ResolutionCompleted, op.Value(s.AwaitStage(task, "done").Resolution))
		for _, lease := range s.Leases(task) {
			if lease.State != op.LeaseSucceeded {
				unsuccessful = append(unsuccessful, task.Key+" "+string(lease.State))
			}
		}
	}
	assert.Equal(t, []string{incomplete.Key + " failed"}, unsuccessful, "Ctrl-C failed no work")
	assert.Contains(t, s.Task(incomplete).Properties["note"], "Version 1.4 is out")
	assert.Len(t, s.Leases(misspelt), 5, "it was built and reviewed twice")
	assert.Equal(t, "You now receive one digest a day, in place of a separate \nemail for each comment.", s.Task(misspelt).Properties["note"])

	s.AwaitClaim(s.NewTask("notes"), 0)
	awaitGone = watchDescendants(t, server)
	server.Kill()
	awaitGone()
}
