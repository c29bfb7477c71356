package github

import (
	"cmp"
	"context"
	"fmt"

	gh "github.com/google/go-github/v93/github"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/forges"
)

const mergeQueue = "github-merge-queue[bot]"

// land completes the task of a merged pull request. A merge that cannot stand for that holds the task,
// again if the hold is cleared, since nothing more will happen on GitHub.
func (r *run) land(ctx context.Context, s *subject, pull *gh.PullRequest) error {
	link := s.link
	merge, objection, err := r.judge(ctx, pull)
	switch {
	case err != nil:
		return err
	case objection == "" && link.PullState != stateMerged:
		merge.TaskRef = taskRef(link)
		return r.change(ctx, link, func(tx *engine.Tx, _ *db.Task) error {
			link.PullState = stateMerged
			return do(ctx, tx, forges.Land, merge)
		})
	case objection == "" && len(s.awaited) == 0:
		return nil
	}
	link.PullState = stateMerged
	if err := r.save(ctx, link); err != nil {
		return err
	}
	objection = cmp.Or(objection, "has been merged, and a task gets only one; resolve the task, and make another for further work")
	return r.hold(ctx, s, fmt.Sprintf("pull request #%d %s", link.PullNumber, objection))
}

// judge describes a merge, or says why it does not complete a task.
func (r *run) judge(ctx context.Context, pull *gh.PullRequest) (merge forges.Merge, objection string, _ error) {
	if base, wanted := pull.GetBase().GetRef(), r.repository.BaseBranch; base != wanted {
		return merge, fmt.Sprintf("was merged into %s, not %s; resolve the task once its work is where it belongs", base, wanted), nil
	}
	merge = forges.Merge{Head: pull.GetHead().GetSHA(), Result: pull.GetMergeCommitSHA(), StageID: op.Ref(r.MergedStage)}
	person, err := r.personBehind(ctx, pull)
	merger := cmp.Or(person, pull.GetMergedBy().GetLogin(), "someone")
	merge.Summary, merge.ByPerson = fmt.Sprintf("%s merged pull request #%d", merger, pull.GetNumber()), person != ""
	if err != nil || merge.ByPerson {
		return merge, "", err
	}
	if trusted, err := r.trusts(ctx, pull.GetMergedBy().GetLogin()); err != nil || trusted {
		return merge, "", err
	}
	found, err := r.reviews(ctx, pull)
	if approver := found.approver(merge.Head); err != nil || approver != "" {
		merge.Summary += ", which " + approver + " had approved"
		return merge, "", err
	}
	return merge, fmt.Sprintf("was merged by %s with no person's approval; look at the change, and resolve the task", merger), nil
}

// personBehind gives who merged the pull request, put it in the merge queue or enabled auto-merge, if that was a person.
func (r *run) personBehind(ctx context.Context, pull *gh.PullRequest) (string, error) {
	candidates := []*gh.User{pull.MergedBy, nil, pull.GetAutoMerge().GetEnabledBy()}
	if pull.GetMergedBy().GetLogin() == mergeQueue {
		events, err := all(r.api.Issues.ListIssueTimelineIter(ctx, r.owner, r.name, pull.GetNumber(), &fullPages))
		if err != nil {
			return "", err
		}
		for _, event := range events {
			if event.GetEvent() == "added_to_merge_queue" {
				candidates[1] = event.Actor
			}
		}
	}
	for _, user := range candidates {
		if user.GetType() == "User" {
			return user.GetLogin(), nil
		}
	}
	return "", nil
}
