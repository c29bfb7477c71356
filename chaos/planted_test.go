//go:build linux

package chaos

import (
	"fmt"
	"os"
	"os/exec"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
)

// threeMoreInEveryPool records dispatches that fit each pool and each space, but not the instance.
const threeMoreInEveryPool = `INSERT INTO timeline_entries (space_id, task_id, kind, actor, at, data)
	SELECT space_id, task_id, 'lease_dispatched', 'system', now(), jsonb_build_object('lease_id', id)
	FROM (SELECT *, row_number() OVER (PARTITION BY pool_id) AS n FROM leases WHERE runtime = 'external') l WHERE n <= 3`

// plantFaults shows that a clean verdict means something. It damages the install after a clean run,
// in one way after another, and each time the checker must find more against the promise at stake.
func (r *run) plantFaults() {
	sql := func(statement string, args ...any) func() {
		return func() {
			changed, err := r.database.Exec(r.t.Context(), statement, args...)
			require.NoError(r.t, err)
			require.NotZero(r.t, changed.RowsAffected(), statement)
		}
	}
	const lastSucceeded = `(SELECT max(id) FROM leases WHERE state = 'succeeded' AND runtime = 'external')`
	found := violations{}
	for _, planted := range []struct {
		what   string
		breaks promise
		plant  func()
	}{
		{"a commit is lost", writesKept, sql(`DELETE FROM comments WHERE id = (SELECT min(id) FROM comments WHERE body LIKE 'a word%')`)},
		{"a retry is applied twice", writesKept, sql(`INSERT INTO comments OVERRIDING USER VALUE SELECT * FROM comments WHERE body LIKE 'a word%' LIMIT 1`)},
		{"a lease's work runs again", ranOnce, r.workAgain},
		{"a process outlives its lease", nothingLeft, r.leaveProcess},
		{"two spaces are given the same room", instanceCeilingKept, sql(threeMoreInEveryPool)},
		{"a lease is dispatched while it is live", oneLease, sql(`UPDATE timeline_entries SET kind = 'lease_dispatched' WHERE kind = 'lease_running'`)},
		{"leases take more than was admitted", ceilingsKept, sql(`UPDATE leases SET millicpus = 100 * millicpus`)},
		{"a task is passed off as done", doneOrHeld, sql(`UPDATE leases SET state = 'cancelled' WHERE id = ` + lastSucceeded)},
		{"a healthy worker is called lost", healthyNotBlamed, sql(`UPDATE leases SET state = 'lost' WHERE state = 'succeeded'`)},
		{"a lease is lost as an outage ends", outageNotSilence, sql(`UPDATE leases SET ended_at = $1 WHERE state = 'lost'`, r.notes.Outages[0].To)},
	} {
		planted.plant()
		before := found
		found = r.gather().check()
		assert.Greater(r.t, len(found[planted.breaks]), len(before[planted.breaks]), "the checker missed that %s", planted.what)
	}
}

func (r *run) workAgain() {
	evidence := r.gather()
	first := evidence.Marks[slices.IndexFunc(evidence.Marks, func(m mark) bool { return evidence.Leases[m.Lease].State == op.LeaseSucceeded })]
	again := exec.Command("/bin/sh", "-c", work)
	again.Env = []string{"PATH=" + os.Getenv("PATH"), "RUN_DIR=" + r.workDir, "MARKS=" + marksFile, fmt.Sprint("CADENCE_LEASE_ID=", first.Lease)}
	require.NoError(r.t, again.Run())
}

func (r *run) leaveProcess() {
	stray := exec.CommandContext(r.t.Context(), "sleep", "600")
	stray.Dir = r.workDir
	require.NoError(r.t, stray.Start())
	r.t.Cleanup(func() { _ = stray.Wait() })
}
