package web

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"cadence/api/op"
	"cadence/api/web/ui"
)

// A task shows its latest moments, which are sought among rather more of its entries.
const (
	recentMoments = 30
	recentEntries = 200
)

// moment is an entry of the timeline, or a comment.
type moment struct {
	at      time.Time
	entry   op.Entry
	comment *op.Comment
}

// activityOf reads a task's whole history only if the visitor asks for it.
func activityOf(v *visit, task op.Ref) (moments []moment, abridged bool) {
	timeline, parts := op.TimelineQuery{ID: task}, op.TaskPage{TaskID: task}
	if v.Query("history") == "all" {
		return interleave(v.askAll(op.TasksTimeline, timeline), v.askAll(op.CommentsList, parts)), false
	}
	timeline.Limit, timeline.NewestFirst, parts.Limit, parts.NewestFirst = recentEntries, true, recentMoments, true
	entries, comments := v.ask(op.TasksTimeline, timeline), v.ask(op.CommentsList, parts)
	slices.Reverse(entries.Items)
	slices.Reverse(comments.Items)
	// Further back than either list reaches, the other alone would tell half the story.
	var since time.Time
	if entries.NextCursor != nil {
		since = entries.Items[0].At
	}
	if comments.NextCursor != nil && len(comments.Items) > 0 && comments.Items[0].CreatedAt.After(since) {
		since = comments.Items[0].CreatedAt
	}
	read := interleave(entries.Items, comments.Items)
	moments = highlights(where(read, func(m moment) bool { return !m.at.Before(since) }))
	return moments, !since.IsZero() || len(moments) < len(read)
}

func interleave(entries []op.Entry, comments []op.Comment) (moments []moment) {
	for _, entry := range entries {
		if entry.Kind != op.CommentAdded {
			moments = append(moments, moment{at: entry.At, entry: entry})
		}
	}
	for _, comment := range comments {
		moments = append(moments, moment{at: comment.CreatedAt, comment: &comment})
	}
	slices.SortStableFunc(moments, func(a, b moment) int { return a.at.Compare(b.at) })
	return moments
}

// highlights keeps the latest moments, without the steps that every lease and every stage goes through.
func highlights(moments []moment) []moment {
	moments = slices.DeleteFunc(moments, func(m moment) bool {
		switch e := m.entry; e.Kind {
		case op.LeaseCreated, op.LeaseDispatched.Entry(), op.WaitingOnWorker:
			return !byPerson(e)
		default:
			return e.Kind == op.CheckSet && e.Data.State == op.CheckPending && !byPerson(e)
		}
	})
	return moments[max(len(moments)-recentMoments, 0):]
}

func byPerson(e op.Entry) bool { return strings.HasPrefix(e.By, "user:") }

// leaseDeeds tells what became of a lease. A person is the subject of the second form, and otherwise its pool is.
var leaseDeeds = map[op.EntryKind]struct {
	ofPool, ofPerson string
	tone             ui.Tone
}{
	op.LeaseCreated:            {ofPool: "was queued", ofPerson: "queued"},
	op.LeasePending.Entry():    {ofPool: "was queued again"},
	op.LeaseDispatched.Entry(): {ofPool: "was given room to start"},
	op.LeaseRunning.Entry():    {ofPool: "started work"},
	op.LeasePaused.Entry():     {ofPool: "was paused", ofPerson: "paused"},
	op.LeaseResumed:            {ofPool: "was resumed", ofPerson: "resumed"},
	op.LeaseDeferred.Entry():   {ofPool: "put the work off"},
	op.LeaseCancelling.Entry(): {ofPool: "was told to stop", ofPerson: "asked to stop"},
	op.LeaseCancelled.Entry():  {ofPool: "was cancelled", ofPerson: "cancelled"},
	op.LeaseSucceeded.Entry():  {ofPool: "finished", tone: ui.Good},
	op.LeaseFailed.Entry():     {ofPool: "failed", tone: ui.Bad},
	op.LeaseKilled.Entry():     {ofPool: "was stopped", tone: ui.Bad},
	op.LeaseLost.Entry():       {ofPool: "lost its worker", tone: ui.Bad},
	op.SpinUpFailed:            {ofPool: "could not start", tone: ui.Bad},
}

// sentence tells an entry as who did what. A kind that is not known here is told by its own summary.
func (d drawer) sentence(e op.Entry) (actor, deed string, tone ui.Tone) {
	actor, deed = d.roster.name(e.By), e.Data.Summary
	if told, ofLease := leaseDeeds[e.Kind]; ofLease {
		if byPerson(e) && told.ofPerson != "" {
			return actor, because(told.ofPerson+" "+e.Data.Pool, e), told.tone
		}
		return e.Data.Pool, because(told.ofPool, e), told.tone
	}
	switch e.Kind {
	case op.TaskCreated:
		deed = "created the task in " + d.stageName(e.Data.ToStageID, e.Data.To)
	case op.TaskTransitioned:
		deed = fmt.Sprintf("moved it from %s to %s", d.stageName(e.Data.FromStageID, e.Data.From), d.stageName(e.Data.ToStageID, e.Data.To))
		tone = ui.Busy
	case op.TaskAssigned, op.TaskResolved, op.TaskTransferred, op.TaskUnresolved, op.TaskArchived, op.TaskUnarchived, op.TaskNudged:
		verb, rest, _ := strings.Cut(deed, " ")
		deed = strings.TrimSpace(verb + " it " + rest)
	case op.DependencyAdded, op.DependencyRemoved:
		deed = "said that it " + deed
	case op.HoldPlaced:
		deed = fmt.Sprintf("held it (%s): %s", e.Data.HoldKind, gist(e.Data.Reason))
		tone, _ = holdLook(op.Hold{Kind: e.Data.HoldKind, Cause: e.Data.Cause})
	case op.CheckSet:
		tone = map[op.CheckState]ui.Tone{op.CheckPassed: ui.Good, op.CheckFailed: ui.Bad}[e.Data.State]
	case op.SentinelErrored:
		return "", ui.Sentence(deed), ui.Bad
	case op.WaitingOnCeiling, op.WaitingOnPausedPool, op.WaitingOnArchivedSpace, op.WaitingOnPreviousLease, op.WaitingOnWorker:
		return "", ui.Sentence(deed), ""
	}
	if e.Data.Forced {
		deed += ", past its gates"
	}
	return actor, deed, tone
}

func because(deed string, e op.Entry) string {
	if e.Data.Reason == "" {
		return deed
	}
	return deed + ": " + e.Data.Reason
}

// stageName falls back on the key that an entry recorded, for a stage that is gone or elsewhere.
func (d drawer) stageName(id int64, key string) string {
	if stage := find(d.workflow.Stages, func(s op.Stage) bool { return s.ID == id }); stage.ID != 0 {
		return stage.Name
	}
	return key
}
