package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/forges"
)

const (
	markerPrefix     = "<!-- cadence "
	maxQuestionBytes = 4 << 10
)

// marker starts all that the connection writes about a task. Readers do not see it.
func (r *run) marker(s *subject) string {
	return markerPrefix + digest(r.Engine.InstallID, s.task.ID) + " -->"
}

func (r *run) taskLink(s *subject) string {
	return fmt.Sprintf("[%s](%s/spaces/%s/tasks/%[1]s)", s.task.Key, r.Engine.PublicURL, r.space.Key)
}

// notice says why the task needs a person, or is empty. The repository may be public, and most
// holds' reasons quote logs, costs or private notes, so of those it gives only the cause.
func (r *run) notice(s *subject) string {
	switch hold := s.task.Hold; {
	case !s.open && s.link.PullState == stateOpen && op.Value(s.task.Resolution) != op.ResolutionCompleted:
		return fmt.Sprintf("Work on %s has stopped. Merge or close this pull request as you see fit.", r.taskLink(s))
	case s.stall != "" && !hold.Blocks():
		return fmt.Sprintf("%s needs a person: %s.", r.taskLink(s), s.stall)
	case !s.open || !hold.Blocks():
		return ""
	case hold.Cause == op.CauseQuestion:
		return fmt.Sprintf("%s waits for an answer. Give it in Cadence.\n\n%s", r.taskLink(s), fenced(clip(hold.Reason, maxQuestionBytes)))
	case hold.Cause == op.CauseForge:
		return fmt.Sprintf("%s is on hold in Cadence: %s.", r.taskLink(s), hold.Reason)
	default:
		return fmt.Sprintf("%s is on hold (%s) and needs a person. Cadence has the details.", r.taskLink(s), strings.ReplaceAll(string(hold.Cause), "_", " "))
	}
}

// flag has Cadence ask for a person while the task is stalled, and nothing else is asking.
func (r *run) flag(ctx context.Context, s *subject) error {
	stall := forges.Ruling{TaskRef: taskRef(s.link), Reason: s.stall}
	if s.task.Hold.Blocks() {
		stall.Reason = ""
	}
	// A move clears the flag, so the same stall in a later stay is a new one.
	var flagged string
	if stall.Reason != "" {
		flagged = digest(s.task.StageEnteredAt, stall.Reason)
	}
	if flagged == s.link.Stall {
		return nil
	}
	return r.change(ctx, s.link, func(tx *engine.Tx, _ *db.Task) error {
		s.link.Stall = flagged
		return do(ctx, tx, forges.Flag, stall)
	})
}

// syncNotice keeps one comment on the pull request or, until there is one, on the issue.
func (r *run) syncNotice(ctx context.Context, s *subject) error {
	link, notice := s.link, r.notice(s)
	place := cmp.Or(link.PullNumber, link.IssueNumber)
	if link.NoticeOn != 0 && (notice == "" || link.NoticeOn != place) {
		if err := r.post(ctx, s, r.taskLink(s)+" is no longer waiting here.", false); err != nil {
			return err
		}
	}
	if notice == "" || place == 0 {
		return nil
	}
	if link.NoticeOn != place {
		link.NoticeOn, link.NoticeID, link.NoticeBody = place, 0, ""
		if err := r.save(ctx, link); err != nil {
			return err
		}
	}
	return r.post(ctx, s, notice, true)
}

// post makes our comment say the text. If there is none, it adds one only if that is needed.
func (r *run) post(ctx context.Context, s *subject, text string, needed bool) (err error) {
	link, comment := s.link, gh.IssueCommentRequest{Body: r.marker(s) + "\n" + text}
	if comment.Body == link.NoticeBody {
		return nil
	}
	// Until the request is known to have worked, what the comment says is unknown.
	link.NoticeBody = ""
	if err := r.save(ctx, link); err != nil {
		return err
	}
	if link.NoticeID == 0 {
		if link.NoticeID, err = r.findNotice(ctx, s); err != nil {
			return err
		}
	}
	if link.NoticeID != 0 {
		_, _, err = r.api.Issues.UpdateComment(ctx, r.owner, r.name, link.NoticeID, comment)
		if statusOf(err) == http.StatusNotFound {
			// Someone has deleted it. With that on record, a crash leads to a search for its replacement.
			link.NoticeID = 0
			err = r.save(ctx, link)
		}
	}
	if err == nil && link.NoticeID == 0 && needed {
		var created *gh.IssueComment
		created, _, err = r.api.Issues.CreateComment(ctx, r.owner, r.name, int(link.NoticeOn), comment)
		link.NoticeID = created.GetID()
	}
	if err != nil {
		return err
	}
	link.NoticeBody = comment.Body
	return r.save(ctx, link)
}

// findNotice looks for a comment that was posted and never recorded. Anyone can copy the marker, so it must also be ours.
func (r *run) findNotice(ctx context.Context, s *subject) (int64, error) {
	comments, err := r.comments(ctx, int(s.link.NoticeOn))
	for _, comment := range comments {
		if !strings.HasPrefix(comment.GetBody(), r.marker(s)) {
			continue
		}
		if ours, err := r.isSelf(ctx, comment.User); err != nil {
			return 0, err
		} else if ours {
			return comment.GetID(), nil
		}
	}
	return 0, err
}
