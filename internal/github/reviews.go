package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
)

const maxCommentBytes = 64 << 10

// The states of a review that matter here.
const (
	reviewApproved  = "APPROVED"
	reviewRequested = "CHANGES_REQUESTED"
	reviewCommented = "COMMENTED"
	reviewPending   = "PENDING"
)

// remark is something that a trusted person has said, and that the task has yet to be given.
type remark struct{ key, text string }

// unheard reports whether something is new to the task, and by someone trusted.
func (r *run) unheard(ctx context.Context, link *db.GitHubLink, key string, author *gh.User) (bool, error) {
	if slices.Contains(link.Heard, key) {
		return false, nil
	}
	return r.trusts(ctx, author.GetLogin())
}

// conversation gives the new comments on an issue or a pull request, which has count in all.
func (r *run) conversation(ctx context.Context, link *db.GitHubLink, number, count int) (remarks []remark, _ error) {
	if count == 0 {
		return nil, nil
	}
	comments, err := r.comments(ctx, number)
	for _, comment := range comments {
		if strings.HasPrefix(comment.GetBody(), markerPrefix) {
			continue
		}
		key := fmt.Sprint("comment ", comment.GetID())
		if unheard, err := r.unheard(ctx, link, key, comment.User); err != nil {
			return nil, err
		} else if unheard {
			remarks = append(remarks, remark{key, fmt.Sprintf("%s wrote on #%d:\n\n%s", comment.User.GetLogin(), number, comment.GetBody())})
		}
	}
	return remarks, err
}

func (r *run) comments(ctx context.Context, number int) ([]*gh.IssueComment, error) {
	return all(r.api.Issues.ListCommentsIter(ctx, r.owner, r.name, number, &gh.IssueListCommentsOptions{ListOptions: fullPages}))
}

// passOn makes each remark a comment on the task, where the next briefing finds it.
func passOn(ctx context.Context, tx *engine.Tx, task *db.Task, link *db.GitHubLink, remarks []remark) error {
	for _, remark := range remarks {
		link.Heard = append(link.Heard, remark.key)
		if _, err := tx.AddComment(ctx, task, clip(remark.text, maxCommentBytes)); err != nil {
			return err
		}
	}
	return nil
}

// feedback is what a pull request's reviews add up to.
type feedback struct {
	// requests send the task back, and asides do not.
	requests, asides []remark
	// approver has approved the head commit, while nobody's request for changes stands.
	approver string
}

func (r *run) syncReviews(ctx context.Context, s *subject, pull *gh.PullRequest) error {
	remarks, err := r.conversation(ctx, s.link, pull.GetNumber(), pull.GetComments())
	if err != nil {
		return err
	}
	// Reviews keep until the task is waiting for one: an agent at work has had its briefing.
	var f feedback
	awaited := slices.Contains(s.awaited, r.ReviewCheck)
	if awaited {
		if f, err = r.feedback(ctx, s.link, pull); err != nil {
			return err
		}
	}
	if remarks = append(remarks, f.asides...); len(remarks)+len(f.requests) > 0 {
		err = r.change(ctx, s.link, func(tx *engine.Tx, task *db.Task) error {
			if err := passOn(ctx, tx, task, s.link, remarks); err != nil {
				return err
			}
			return r.requestChanges(ctx, tx, task, s.link, f.requests)
		})
	}
	if err != nil || !awaited || len(f.requests) > 0 {
		return err
	}
	return r.syncApproval(ctx, s, f.approver, pull.GetHead().GetSHA())
}

// syncApproval passes the check, and takes that back after a push or a dismissal.
func (r *run) syncApproval(ctx context.Context, s *subject, approver, head string) error {
	had, err := result(ctx, r.Engine.Reader(), s.task.ID, r.ReviewCheck)
	ours := had.State == op.CheckPassed && had.Actor == Actor
	switch {
	case err != nil:
		return err
	case approver == "" && ours:
		return r.setCheckAtHead(ctx, s.link, r.ReviewCheck, engine.Verdict{State: op.CheckPending, Commit: head})
	case approver != "" && (had.State == op.CheckPending || ours && op.Value(had.CommitID) != head):
		return r.setCheckAtHead(ctx, s.link, r.ReviewCheck, engine.Verdict{
			State: op.CheckPassed, Summary: approver + " approved the pull request", Commit: head,
		})
	default:
		return nil
	}
}

func (r *run) requestChanges(ctx context.Context, tx *engine.Tx, task *db.Task, link *db.GitHubLink, requests []remark) error {
	if awaited, err := r.awaited(ctx, tx, task); err != nil || len(requests) == 0 || !slices.Contains(awaited, r.ReviewCheck) {
		return err
	}
	had, err := result(ctx, tx.DB, task.ID, r.ReviewCheck)
	if err != nil {
		return err
	}
	var summary string
	if had.State == op.CheckFailed {
		// The task has not gone back yet, as when it is held.
		summary = op.Value(had.Summary)
	}
	const more = "\n\nThe rest of the review is among the task's comments."
	for i, request := range requests {
		if len(summary)+len(request.text)+2*len(more) > maxSummaryBytes {
			summary, err = summary+more, passOn(ctx, tx, task, link, requests[i:])
			break
		}
		summary, link.Heard = summary+"\n\n"+request.text, append(link.Heard, request.key)
	}
	if err != nil {
		return err
	}
	return setCheck(ctx, tx, task, r.ReviewCheck, engine.Verdict{State: op.CheckFailed, Summary: strings.TrimSpace(summary)})
}

func (r *run) feedback(ctx context.Context, link *db.GitHubLink, pull *gh.PullRequest) (f feedback, _ error) {
	reviews, err := all(r.api.PullRequests.ListReviewsIter(ctx, r.owner, r.name, pull.GetNumber(), &fullPages))
	if err != nil {
		return f, err
	}
	// decisions holds each trusted reviewer's last.
	decisions := map[string]*gh.PullRequestReview{}
	var submitted []*gh.PullRequestReview
	for _, review := range reviews {
		trusted, err := r.trusts(ctx, review.GetUser().GetLogin())
		if err != nil {
			return f, err
		}
		if state := review.GetState(); trusted && state != reviewPending {
			if state != reviewCommented {
				decisions[review.GetUser().GetLogin()] = review
			}
			submitted = append(submitted, review)
		}
	}
	f.approver = approver(decisions, pull.GetHead().GetSHA())
	if len(submitted) == 0 {
		return f, nil
	}
	// Read after the reviews, these have all that belongs to them.
	lines, err := all(r.api.PullRequests.ListCommentsIter(ctx, r.owner, r.name, pull.GetNumber(), &gh.PullRequestListCommentsOptions{ListOptions: fullPages}))
	for _, review := range submitted {
		login := review.GetUser().GetLogin()
		// GitHub lets a pull request's author only comment, and with a person's token that is the person.
		requests := review.GetState() == reviewRequested && decisions[login].GetState() == reviewRequested ||
			review.GetState() == reviewCommented && login == pull.GetUser().GetLogin()
		remarks := slices.DeleteFunc(remarksOf(review, requests, lines), func(remark remark) bool { return slices.Contains(link.Heard, remark.key) })
		if requests {
			f.requests = append(f.requests, remarks...)
		} else {
			f.asides = append(f.asides, remarks...)
		}
	}
	return f, err
}

func approver(decisions map[string]*gh.PullRequestReview, head string) (login string) {
	for reviewer, review := range decisions {
		if review.GetState() == reviewRequested {
			return ""
		}
		if review.GetState() == reviewApproved && review.GetCommitID() == head {
			login = max(login, reviewer)
		}
	}
	return login
}

// remarksOf gives what a review says as a whole, then what it says of each line.
func remarksOf(review *gh.PullRequestReview, requests bool, lines []*gh.PullRequestComment) (remarks []remark) {
	login, key := review.GetUser().GetLogin(), fmt.Sprint("review ", review.GetID())
	if requests {
		remarks = append(remarks, remark{key, strings.TrimSpace(fmt.Sprintf("%s requested changes.\n%s", login, review.GetBody()))})
	} else if review.GetBody() != "" {
		remarks = append(remarks, remark{key, fmt.Sprintf("%s wrote in a review:\n\n%s", login, review.GetBody())})
	}
	for _, line := range lines {
		if line.GetPullRequestReviewID() != review.GetID() {
			continue
		}
		place := line.GetPath()
		if number := cmp.Or(line.GetLine(), line.GetOriginalLine()); number != 0 {
			place += fmt.Sprint(":", number)
		}
		remarks = append(remarks, remark{fmt.Sprint("line ", line.GetID()), fmt.Sprintf("%s on %s: %s", login, place, line.GetBody())})
	}
	return remarks
}
