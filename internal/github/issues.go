package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/forges"
)

const (
	// rescanInterval is how often every labelled issue is read, which takes up any that was skipped or missed.
	rescanInterval = time.Hour
	// overlap allows for a change that shows on GitHub later than one made after it.
	overlap = time.Minute

	maxTitleBytes = 1000
	// maxBodyBytes is for a description and for a comment.
	maxBodyBytes  = 1 << 20
	maxLabelBytes = 100
)

// The states of issues and pull requests.
const (
	stateOpen       = "open"
	stateClosed     = "closed"
	stateUnlabelled = "unlabelled"
	// stateGone is that of an issue which has been deleted or transferred.
	stateGone   = "gone"
	stateMerged = "merged"
)

func (r *run) syncIssues(ctx context.Context) error {
	c := &r.connection
	changes := gh.IssueListByRepoOptions{State: "all", Sort: "updated", Direction: "desc", ListOptions: gh.ListOptions{PerPage: 1}}
	if c.SeenUntil == nil {
		// The scan stands for all that came before, so the repository's history is never read.
		newest, _, err := r.api.Issues.ListByRepo(ctx, r.owner, r.name, &changes)
		if err != nil {
			return err
		}
		c.SeenUntil = new(lastChange(newest, time.Unix(0, 0).Add(overlap)))
		if err := r.record(ctx); err != nil {
			return err
		}
	}
	if now := r.Engine.Now(); now.Sub(op.Value(c.ScannedAt)) > rescanInterval {
		if err := r.scan(ctx); err != nil {
			return err
		}
		c.ScannedAt = &now
	}
	// Newest first, an issue that changes between two pages can only make another show twice.
	changes.Since = c.SeenUntil.Add(-overlap).UTC()
	changed, err := r.takeIssues(ctx, changes)
	if err == nil {
		c.SeenUntil = new(lastChange(changed, *c.SeenUntil))
	}
	return err
}

// scan reads every open issue that has the label, and asks after each open task's that is not among them.
func (r *run) scan(ctx context.Context) error {
	issues, err := r.takeIssues(ctx, gh.IssueListByRepoOptions{State: stateOpen, Labels: []string{r.Label}})
	if err != nil {
		return err
	}
	listed := make([]int32, len(issues))
	for i, issue := range issues {
		listed[i] = int32(issue.GetNumber())
	}
	if err := r.writer().GitHubSkipsKeep(ctx, r.connection.WorkflowID, listed); err != nil {
		return err
	}
	links, err := r.Engine.Reader().GitHubLinksOfOpenIssues(ctx, r.connection.WorkflowID, r.connection.RepositoryKey)
	for _, link := range links {
		if _, found := slices.BinarySearch(listed, link.IssueNumber); found {
			continue
		}
		issue, _, err := r.api.Issues.Get(ctx, r.owner, r.name, int(link.IssueNumber))
		if status := statusOf(err); isMoved(err) || status == http.StatusNotFound || status == http.StatusGone {
			link.IssueDigest = ""
			err = r.withdraw(ctx, &link, stateGone)
		} else if err == nil {
			err = r.takeIssue(ctx, issue)
		}
		if err != nil && !isRefusal(err) {
			return err
		}
	}
	return err
}

func lastChange(issues []*gh.Issue, atLeast time.Time) time.Time {
	for _, issue := range issues {
		if at := issue.GetUpdatedAt(); at.After(atLeast) {
			atLeast = at.Time
		}
	}
	return atLeast
}

// takeIssues deals with each issue of a list, oldest first.
func (r *run) takeIssues(ctx context.Context, filter gh.IssueListByRepoOptions) ([]*gh.Issue, error) {
	filter.ListOptions = fullPages
	issues, err := all(r.api.Issues.ListByRepoIter(ctx, r.owner, r.name, &filter))
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(issues, func(a, b *gh.Issue) int { return a.GetNumber() - b.GetNumber() })
	for _, issue := range issues {
		if issue.IsPullRequest() {
			continue
		}
		err := r.takeIssue(ctx, issue)
		if isRefusal(err) {
			err = r.skip(ctx, issue, *describe(err))
		}
		if err != nil {
			return nil, err
		}
	}
	return issues, nil
}

// skip records why an issue is not taken as it stands or, with no reason, that it no longer is skipped.
func (r *run) skip(ctx context.Context, issue *gh.Issue, reason string) error {
	workflowID, number := r.connection.WorkflowID, int32(issue.GetNumber())
	if reason == "" {
		return r.writer().GitHubSkipDelete(ctx, workflowID, number)
	}
	return r.writer().GitHubSkipSet(ctx, db.GitHubSkipSetParams{WorkflowID: workflowID, IssueNumber: number, Reason: reason})
}

func (r *run) externalID(number int32) string {
	return fmt.Sprint(r.connection.Home, "/issues/", number)
}

func (r *run) stateOf(issue *gh.Issue) string {
	switch {
	case issue.GetState() != stateOpen:
		return stateClosed
	case !slices.ContainsFunc(issue.Labels, func(label *gh.Label) bool { return strings.EqualFold(label.Name, r.Label) }):
		return stateUnlabelled
	default:
		return stateOpen
	}
}

func (r *run) linkedTask(ctx context.Context, q *db.Queries, issue int32) (id int64, _ error) {
	return q.GitHubLinkTaskOfIssue(ctx, db.GitHubLinkTaskOfIssueParams{SpaceID: r.space.ID, RepositoryKey: r.connection.RepositoryKey, IssueNumber: issue})
}

// linkOf finds the issue's link, or begins one. It is nil if the issue's task is in another workflow.
func (r *run) linkOf(ctx context.Context, issue *gh.Issue) (*db.GitHubLink, error) {
	q, number, fresh := r.Engine.Reader(), int32(issue.GetNumber()), &db.GitHubLink{Labels: []string{}, Heard: db.GitHubHeard{}}
	id, err := r.linkedTask(ctx, q, number)
	if db.IsNoRows(err) {
		// An inbound rule may have made the task.
		id, err = q.TaskIDByExternalID(ctx, r.space.ID, r.externalID(number))
	}
	if db.IsNoRows(err) {
		return fresh, nil
	}
	if err != nil {
		return nil, err
	}
	link, err := q.GitHubLinkGet(ctx, id)
	switch {
	case db.IsNoRows(err):
		link = *fresh
		link.TaskID = id
	case err != nil:
		return nil, err
	case link.RepositoryKey != "" && link.RepositoryKey != r.connection.RepositoryKey:
		// Its issue is in a repository that had this name before.
		return fresh, nil
	}
	if task, err := q.TaskGet(ctx, r.space.ID, id); err != nil || task.WorkflowID != r.connection.WorkflowID {
		return nil, err
	}
	return &link, nil
}

func (r *run) takeIssue(ctx context.Context, issue *gh.Issue) error {
	link, err := r.linkOf(ctx, issue)
	// Times are in whole seconds, so two changes can have the same one.
	seen := digest(r.connection.Revision, issue.UpdatedAt, issue.State, issue.Title, issue.Body, issue.Labels, issue.Comments)
	if err != nil || link == nil || link.IssueDigest == seen {
		return err
	}
	link.Home, link.RepositoryKey, link.IssueNumber, link.IssueDigest = r.connection.Home, r.connection.RepositoryKey, int32(issue.GetNumber()), seen
	if state := r.stateOf(issue); state != stateOpen {
		if err := r.withdraw(ctx, link, state); err != nil {
			return err
		}
		return r.skip(ctx, issue, "")
	}
	return r.attempt(fmt.Sprint("issue ", issue.GetNumber(), " ", seen), func() error { return r.follow(ctx, issue, link) })
}

// follow makes or updates the task of an open issue that has the label.
func (r *run) follow(ctx context.Context, issue *gh.Issue, link *db.GitHubLink) error {
	v, err := r.vet(ctx, issue)
	if err != nil {
		return err
	}
	if v.unwanted != "" || v.unvouched != "" && link.TaskID == 0 {
		return r.skip(ctx, issue, cmp.Or(v.unwanted, v.unvouched))
	}
	remarks, err := r.conversation(ctx, issue.GetNumber(), issue.GetComments() > 0)
	if err != nil {
		return err
	}
	reason := v.unvouched
	err = r.change(ctx, link, func(tx *engine.Tx, task *db.Task) (err error) {
		if task == nil {
			err = r.createTask(ctx, tx, link, v)
		} else if err = r.updateTask(ctx, tx, task, link, v); !isOpen(task) {
			reason = fmt.Sprintf("its task, %s, had already ended, and an issue gets only one; reopen that task and ask for a sync, or open another issue", task.Key)
		}
		if err != nil {
			return err
		}
		link.IssueState = stateOpen
		return remarks.passOn(ctx, tx, link)
	})
	if err != nil {
		return err
	}
	return r.skip(ctx, issue, reason)
}

// withdraw cancels the task of an issue that is closed or gone, or has lost its label. Anyone who can
// do that to the issue may stop the work.
func (r *run) withdraw(ctx context.Context, link *db.GitHubLink, state string) error {
	if link.TaskID == 0 {
		return nil
	}
	cancel := link.IssueState == stateOpen
	if cancel && link.PullNumber != 0 {
		// A merge closes the issue too, and that completes the task.
		pull, _, err := r.api.PullRequests.Get(ctx, r.owner, r.name, int(link.PullNumber))
		if err != nil {
			return err
		}
		cancel = !pull.GetMerged()
	}
	return r.change(ctx, link, func(tx *engine.Tx, task *db.Task) error {
		if link.IssueState = state; !cancel || !isOpen(task) {
			return nil
		}
		return do(ctx, tx, forges.Withdraw, forges.Ruling{TaskRef: taskRef(link), Reason: "the task's issue is " + state})
	})
}
