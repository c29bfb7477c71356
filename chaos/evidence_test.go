//go:build linux

package chaos

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	dockerclient "github.com/moby/moby/client"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/e2e/rig"
	"cadence/internal/testkit"
)

const (
	marksFile = "marks"
	pageLimit = 500
)

// notes are what the clients saw and did. None of it is read back from the server.
type notes struct {
	// Created and Commented hold, by task, the title and the comment that were acknowledged.
	Created, Commented map[int64]string
	// Holders says which worker process bore each lease's token.
	Holders map[int64]string
	// Reported are the leases whose report was acknowledged.
	Reported map[int64]bool
	Harms    []harm
	// Outages are times, each longer than the heartbeat timeout, in which no worker could be heard.
	Outages []span
	// CeilingSwitches are the times at which the vCPU ceilings were set and lifted in turn.
	CeilingSwitches []time.Time
	// ServerErrors are the paths that were answered 500.
	ServerErrors []string
	Dropped      int
}

func newNotes() notes {
	return notes{
		Created: map[int64]string{}, Commented: map[int64]string{}, Holders: map[int64]string{}, Reported: map[int64]bool{},
	}
}

// mark is a line of the work's own record: start, wrote, end or fail.
type mark struct {
	Word  string
	Lease int64
}

var markForm = regexp.MustCompile(`(?m)^mark (\w+) (\d+)$`)

func parseMarks(text string) (marks []mark) {
	for _, found := range markForm.FindAllStringSubmatch(text, -1) {
		lease, _ := strconv.ParseInt(found[2], 10, 64)
		marks = append(marks, mark{found[1], lease})
	}
	return marks
}

// evidence sets the clients' records beside the server's.
type evidence struct {
	notes
	// Marks are in the order in which they were written. Containers' follow, one lease after another.
	Marks     []mark
	Leftovers []string

	Tasks    []op.Task
	Leases   map[int64]op.Lease
	Comments map[int64][]string
	// Timeline has every task's entries, in the order in which they were written. Across spaces too, a
	// dispatch follows each end that made room for it.
	Timeline []op.Entry
}

func all[In, Out any](s rig.Space, operation op.Op[In, op.List[Out]], ask func(op.Page) In) (items []Out) {
	for page := (op.Page{Limit: pageLimit}); ; {
		list := s.Admin.Do(operation, ask(page))
		if items = append(items, list.Items...); list.NextCursor == nil {
			return items
		}
		page.Cursor = *list.NextCursor
	}
}

func (r *run) gather() *evidence {
	marks, err := os.ReadFile(filepath.Join(r.workDir, marksFile))
	require.NoError(r.t, err)
	e := &evidence{Marks: parseMarks(string(marks)), Leftovers: r.leftovers(), Leases: map[int64]op.Lease{}, Comments: map[int64][]string{}}
	r.note(func(notes *notes) { e.notes = notes.clone() })
	e.read(r.space)
	e.read(r.rival)
	slices.SortFunc(e.Timeline, func(a, b op.Entry) int { return cmp.Compare(a.ID, b.ID) })
	return e
}

// read adds the server's record of a space.
func (e *evidence) read(s rig.Space) {
	for _, lease := range all(s, op.LeasesList, func(page op.Page) op.LeaseFilter { return op.LeaseFilter{Page: page} }) {
		if e.Leases[lease.ID] = lease; lease.Runtime == op.RuntimeContainer {
			e.Marks = append(e.Marks, parseMarks(s.Admin.Do(op.LeasesLogs, op.LogQuery{ID: lease.ID}).Text)...)
		}
	}
	for _, task := range all(s, op.TasksList, func(page op.Page) op.TaskFilter { return op.TaskFilter{Page: page} }) {
		e.Tasks = append(e.Tasks, task)
		for _, comment := range all(s, op.CommentsList, func(page op.Page) op.TaskPage { return op.TaskPage{OfTask: testkit.OfTask(task), Page: page} }) {
			e.Comments[task.ID] = append(e.Comments[task.ID], comment.Body)
		}
		e.Timeline = append(e.Timeline, all(s, op.TasksTimeline, func(page op.Page) op.TimelineQuery {
			return op.TimelineQuery{TaskRef: testkit.TaskRef(task), Page: page}
		})...)
	}
}

func (n notes) clone() notes {
	n.Holders, n.Reported, n.Created = maps.Clone(n.Holders), maps.Clone(n.Reported), maps.Clone(n.Created)
	n.Harms, n.ServerErrors = slices.Clone(n.Harms), slices.Clone(n.ServerErrors)
	return n
}

// leftovers names what leases have left in Temporal, in Docker and among this machine's processes.
func (r *run) leftovers() []string {
	var left []string
	require.NoError(r.t, eventually(func() (err error) {
		left, err = r.owedToTemporal(r.t.Context())
		return err
	}))
	if r.docker != nil {
		var install string
		require.NoError(r.t, r.database.QueryRow(r.t.Context(), "SELECT install_id FROM instance").Scan(&install))
		left = append(left, r.docker.Leftovers(r.t, install)...)
		// One volume holds the cadence binary, and belongs to no lease.
		volumes, err := r.docker.VolumeList(r.t.Context(), dockerclient.VolumeListOptions{})
		require.NoError(r.t, err)
		if len(volumes.Items) > 1 {
			left = append(left, fmt.Sprint(len(volumes.Items), " volumes"))
		}
	}
	processes, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range processes {
		if dir, _ := os.Readlink(link); strings.HasPrefix(dir, r.workDir) {
			left = append(left, fmt.Sprintf("process %s in %s", filepath.Base(filepath.Dir(link)), dir))
		}
	}
	return left
}
