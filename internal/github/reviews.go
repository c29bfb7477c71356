package github

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/tasks"
)

// The states of a review.
const (
	reviewApproved  = "APPROVED"
	reviewRequested = "CHANGES_REQUESTED"
	reviewCommented = "COMMENTED"
	reviewDismissed = "DISMISSED"
	reviewPending   = "PENDING"
)

// reviews are those that trusted people have submitted.
type reviews struct {
	submitted []*gh.PullRequestReview
	// decisions holds each reviewer's last.
	decisions map[string]*gh.PullRequestReview
}

func (r *run) reviews(ctx context.Context, pull *gh.PullRequest) (reviews, error) {
	found := reviews{decisions: map[string]*gh.PullRequestReview{}}
	listed, err := all(r.api.PullRequests.ListReviewsIter(ctx, r.owner, r.name, pull.GetNumber(), &fullPages))
	for _, review := range listed {
		login, state := review.GetUser().GetLogin(), review.GetState()
		if trusted, err := r.trusts(ctx, login); err != nil {
			return found, err
		} else if !trusted || state == reviewPending {
			continue
		}
		if state != reviewCommented {
			found.decisions[login] = review
		} else if found.requestsChanges(review, pull) {
			// The author cannot approve, so this request stands until someone else next does.
			maps.DeleteFunc(found.decisions, func(_ string, other *gh.PullRequestReview) bool { return other.GetState() == reviewApproved })
		}
		if state != reviewDismissed {
			found.submitted = append(found.submitted, review)
		}
	}
	return found, err
}

// approver has approved the commit, while nobody's request for changes stands.
func (rs reviews) approver(commit string) (login string) {
	for reviewer, review := range rs.decisions {
		if review.GetState() == reviewRequested {
			return ""
		}
		if review.GetState() == reviewApproved && review.GetCommitID() == commit {
			login = max(login, reviewer)
		}
	}
	return login
}

// requestsChanges also holds for any review by the pull request's author, whom GitHub lets only comment.
// With a person's token that is the person.
func (rs reviews) requestsChanges(review *gh.PullRequestReview, pull *gh.PullRequest) bool {
	login, state := review.GetUser().GetLogin(), review.GetState()
	return state == reviewRequested && rs.decisions[login].GetState() == reviewRequested || state == reviewCommented && login == pull.GetUser().GetLogin()
}

func (r *run) syncReviews(ctx context.Context, s *subject, pull *gh.PullRequest) error {
	found, err := r.reviews(ctx, pull)
	var lines []*gh.PullRequestComment
	if err == nil && len(found.submitted) > 0 {
		// Read after the reviews, these have all that belongs to them.
		lines, err = all(r.api.PullRequests.ListCommentsIter(ctx, r.owner, r.name, pull.GetNumber(), &gh.PullRequestListCommentsOptions{ListOptions: fullPages}))
	}
	if err != nil {
		return err
	}
	t, awaited := thread{name: "review"}, slices.Contains(s.awaited, r.ReviewCheck)
	var requesters []string
	for _, review := range found.submitted {
		parts, id := partsOf(review, lines), func(part int) string { return fmt.Sprint(review.GetID(), "/", part) }
		if r.ReviewCheck != "" && len(parts) > 0 && found.requestsChanges(review, pull) && !hasHeard(s.link, t.key(id(0))) {
			// A request keeps until the task is waiting for one: an agent at work has had its briefing.
			if !awaited {
				continue
			}
			requesters = append(requesters, review.GetUser().GetLogin())
		}
		for i, part := range parts {
			t.add(id(i), part)
		}
	}
	if t.hasNews(s.link) {
		err = r.change(ctx, s.link, func(tx *engine.Tx, task *db.Task) error {
			if err := t.passOn(ctx, tx, s.link); err != nil || len(requesters) == 0 {
				return err
			}
			return r.requestChanges(ctx, tx, task, requesters)
		})
	}
	if err != nil || !awaited || len(requesters) > 0 {
		return err
	}
	return r.syncApproval(ctx, s, found.approver(pull.GetHead().GetSHA()), pull.GetHead().GetSHA())
}

func (r *run) requestChanges(ctx context.Context, tx *engine.Tx, task *db.Task, requesters []string) error {
	if awaited, err := r.awaited(ctx, tx, task); err != nil || !slices.Contains(awaited, r.ReviewCheck) {
		return cmp.Or(err, errOvertaken)
	}
	slices.Sort(requesters)
	return do(ctx, tx, tasks.SetCheck, op.CheckResultSet{
		TaskID: op.ID(task.ID), Code: r.ReviewCheck, State: op.CheckFailed,
		Summary: strings.Join(slices.Compact(requesters), " and ") + " requested changes. The review is among the task's newest comments.",
	})
}

// syncApproval passes the check, and takes that back after a dismissal. It leaves a person's own verdict.
func (r *run) syncApproval(ctx context.Context, s *subject, approver, head string) error {
	had, err := result(ctx, r.Engine.Reader(), s.task.ID, r.ReviewCheck)
	switch {
	case err != nil:
		return err
	case approver == "" && isOurPass(had):
		return r.setCheckAtHead(ctx, s.link, op.CheckResultSet{Code: r.ReviewCheck, State: op.CheckPending, Commit: head})
	case approver != "" && (had.State == op.CheckPending || had.State == op.CheckFailed && had.Actor == Actor):
		return r.setCheckAtHead(ctx, s.link, op.CheckResultSet{
			Code: r.ReviewCheck, State: op.CheckPassed, Summary: approver + " approved the pull request", Commit: head,
		})
	default:
		return nil
	}
}

// partsOf gives what a review says as a whole and then of each line, in parts that a briefing carries whole.
// Lines are numbered as the reviewer saw them, so that a push does not read as an edit.
func partsOf(review *gh.PullRequestReview, lines []*gh.PullRequestComment) []string {
	login, heading := review.GetUser().GetLogin(), "wrote in a review:"
	if review.GetState() == reviewRequested {
		heading = "requested changes."
	}
	parts := []string{strings.TrimSpace(fmt.Sprintf("%s %s\n\n%s", login, heading, review.GetBody()))}
	saysSomething := review.GetState() == reviewRequested || review.GetBody() != ""
	for _, line := range lines {
		if line.GetPullRequestReviewID() != review.GetID() {
			continue
		}
		place := line.GetPath()
		if number := line.GetOriginalLine(); number != 0 {
			place += fmt.Sprint(":", number)
		}
		text, last := fmt.Sprintf("%s on %s: %s", login, place, line.GetBody()), &parts[len(parts)-1]
		if saysSomething = true; len(*last)+len(text)+2 > briefedBytes {
			parts = append(parts, text)
		} else {
			*last += "\n\n" + text
		}
	}
	if !saysSomething {
		return nil
	}
	return parts
}
