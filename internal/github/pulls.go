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
	"cadence/internal/ops/forges"
	"cadence/internal/ops/workspaces"
)

const maxPullTitleBytes = 256

// subject is a task whose pull request is being synced.
type subject struct {
	link *db.GitHubLink
	task op.Task
	open bool
	// head is the task's current commit. It is empty until its branch has work.
	head string
	// awaited are those of the connection's two checks for which the task's stage asks.
	awaited []string
	// stall says why no verdict is coming, if the task waits for one in vain.
	stall string
}

// piece names a step for the task as it now stands, so that a change to the task is tried at once.
func (s *subject) piece(step string) string {
	return fmt.Sprint(step, " ", s.link.TaskID, " ", s.link.Due)
}

func (r *run) load(ctx context.Context, link *db.GitHubLink) (*subject, error) {
	tx := r.read()
	task, err := tx.Task(ctx, op.ID(link.TaskID))
	if err != nil {
		return nil, err
	}
	views, err := tx.TaskSummaries(ctx, []int64{task.ID})
	if err != nil {
		return nil, err
	}
	s := &subject{link: link, task: views[0], open: isOpen(task), head: op.Value(op.Value(views[0].Branch).Commit)}
	s.awaited, err = r.awaited(ctx, tx, task)
	return s, err
}

func (r *run) awaited(ctx context.Context, tx *engine.Tx, task *db.Task) ([]string, error) {
	codes, err := tx.AwaitedChecks(ctx, task)
	return slices.DeleteFunc(codes, func(code string) bool { return !isOpen(task) || code != r.CICheck && code != r.ReviewCheck }), err
}

// syncTasks visits the tasks that have changed, and those whose pull requests still can.
func (r *run) syncTasks(ctx context.Context) error {
	links, err := r.Engine.Reader().GitHubLinksDue(ctx, db.GitHubLinksDueParams{
		Home: r.connection.Home, RepositoryKey: r.connection.RepositoryKey, WorkflowID: r.connection.WorkflowID,
	})
	for i := 0; i < len(links) && err == nil; i++ {
		err = r.syncTask(ctx, &links[i])
	}
	return err
}

func (r *run) syncTask(ctx context.Context, link *db.GitHubLink) error {
	var s *subject
	var refusal error
	notice := func(ctx context.Context, s *subject) (err error) {
		if refusal != nil && len(s.awaited) > 0 {
			s.stall = "something was refused for its pull request; its page in Cadence says what"
		} else if s.stall, err = r.stallOf(ctx, s); err != nil {
			return err
		}
		if err := r.flag(ctx, s); err != nil {
			return err
		}
		return r.attempt(s.piece("notice"), func() error { return r.syncNotice(ctx, s) })
	}
	// The notice goes second, since the pull request may be why the task is held.
	for _, step := range []func(context.Context, *subject) error{r.syncPull, notice} {
		var err error
		if s, err = r.load(ctx, link); err != nil {
			return err
		}
		if err = step(ctx, s); err != nil && !isRefusal(err) {
			return err
		}
		refusal = cmp.Or(refusal, err)
	}
	if problem := describe(refusal); op.Value(problem) != op.Value(link.Problem) {
		link.Problem = problem
		if err := r.save(ctx, link); err != nil {
			return err
		}
	}
	if link.PullState == stateOpen || s.open && (link.PullState == stateClosed || len(s.awaited) > 0 || refusal != nil) {
		return nil //nolint:nilerr // A refusal is this task's problem, recorded above, and keeps it due.
	}
	return r.writer().GitHubLinkRest(ctx, link.TaskID, link.Due)
}

func (r *run) syncPull(ctx context.Context, s *subject) error {
	link := s.link
	if link.PullNumber == 0 {
		if err := r.attempt(s.piece("propose"), func() error { return r.propose(ctx, s) }); err != nil || link.PullNumber == 0 {
			return err
		}
	}
	if link.PullState == stateMerged && (!s.open || s.task.Hold.Blocks()) {
		return nil
	}
	var pull *gh.PullRequest
	err := r.attempt(s.piece("read"), func() (err error) {
		pull, _, err = r.api.PullRequests.Get(ctx, r.owner, r.name, int(link.PullNumber))
		return err
	})
	if err != nil {
		return err
	}
	if pull.GetMerged() {
		return r.attempt(s.piece("land"), func() error { return r.land(ctx, s, pull) })
	}
	if pull.GetState() != link.PullState {
		link.PullState = pull.GetState()
		if err := r.save(ctx, link); err != nil {
			return err
		}
	}
	if link.PullState == stateClosed {
		return r.hold(ctx, s, fmt.Sprintf(
			"pull request #%d was closed without being merged; reopen it and clear this hold, or resolve the task", link.PullNumber))
	}
	if !s.open {
		return nil
	}
	// One that is refused, as for want of a permission, must not stop the others.
	var refusal error
	for i, step := range []func(context.Context, *subject, *gh.PullRequest) error{
		r.adoptPush, r.retractStalePasses, r.syncCI, r.syncComments, r.syncReviews, r.sendBack, r.retitle,
	} {
		if err = r.attempt(s.piece(fmt.Sprint("step ", i)), func() error { return step(ctx, s, pull) }); err != nil && !isRefusal(err) {
			return err
		}
		refusal = cmp.Or(refusal, err)
	}
	return refusal
}

func (r *run) hold(ctx context.Context, s *subject, reason string) error {
	if !s.open || s.task.Hold.Blocks() {
		return nil
	}
	return r.change(ctx, s.link, func(tx *engine.Tx, _ *db.Task) error {
		return do(ctx, tx, forges.Hold, forges.Ruling{TaskRef: taskRef(s.link), Reason: reason})
	})
}

// propose gives the task its pull request, once its branch has work.
func (r *run) propose(ctx context.Context, s *subject) error {
	branch := op.Value(s.task.Branch)
	if s.head == "" {
		return r.holdIfEmpty(ctx, s)
	}
	if branch.MergedCommit != nil {
		return nil
	}
	// A cancelled task gets none, but may have one that was never recorded, whose merge closed its issue.
	pull, rival, err := r.findPull(ctx, s, branch)
	switch {
	case err != nil || pull == nil && !s.open && op.Value(s.task.Resolution) != op.ResolutionCompleted:
		return err
	case pull == nil && rival != nil:
		return r.hold(ctx, s, fmt.Sprintf(
			"someone with no write access has opened pull request #%d from the task's branch; close it, and clear this hold", rival.GetNumber()))
	case pull == nil:
		if pull, _, err = r.api.PullRequests.Create(ctx, r.owner, r.name, gh.CreatePullRequest{
			Title: new(pullTitle(s)), Head: branch.Name, Base: branch.Base, Body: new(r.pullBody(s)),
		}); err != nil {
			return err
		}
	}
	s.link.RepositoryKey = r.connection.RepositoryKey
	s.link.PullNumber, s.link.PullState, s.link.PullTitle = int32(pull.GetNumber()), stateOpen, pull.GetTitle()
	return r.save(ctx, s.link)
}

// findPull looks for a pull request that the task has already. Anyone who can read the repository can
// open one from its branch, and copy the marker. Such a one is a rival if it keeps ours from being opened.
func (r *run) findPull(ctx context.Context, s *subject, branch op.Branch) (own, rival *gh.PullRequest, _ error) {
	pulls, err := r.pullsFrom(ctx, branch.Name)
	for _, pull := range pulls {
		inPlace := pull.GetState() == stateOpen && pull.GetBase().GetRef() == branch.Base
		// A closed one may be from an earlier install whose task had the same key.
		if !inPlace && !strings.Contains(pull.GetBody(), r.marker(s)) {
			continue
		}
		if accepted, err := r.isInsider(ctx, pull.User); err != nil || accepted {
			return pull, nil, err
		}
		if inPlace {
			rival = pull
		}
	}
	return nil, rival, err
}

// pullsFrom gives every pull request there has been from a branch of the repository itself.
func (r *run) pullsFrom(ctx context.Context, branch string) ([]*gh.PullRequest, error) {
	pulls, err := all(r.api.PullRequests.ListIter(ctx, r.owner, r.name, &gh.PullRequestListOptions{
		State: "all", Head: r.owner + ":" + branch, ListOptions: fullPages,
	}))
	return slices.DeleteFunc(pulls, func(pull *gh.PullRequest) bool {
		return pull.GetHead().GetRef() != branch || !strings.EqualFold(pull.GetHead().GetRepo().GetFullName(), r.Repository)
	}), err
}

func (r *run) isInsider(ctx context.Context, author *gh.User) (bool, error) {
	if trusted, err := r.trusts(ctx, author.GetLogin()); err != nil || trusted {
		return trusted, err
	}
	return r.isSelf(ctx, author)
}

// holdIfEmpty keeps a task from waiting for ever on a pull request that cannot be opened.
func (r *run) holdIfEmpty(ctx context.Context, s *subject) error {
	if len(s.awaited) == 0 {
		return nil
	}
	if changing, err := r.mayChange(ctx, s); err != nil || changing {
		return err
	}
	return r.hold(ctx, s, "the work changed nothing, so there is no pull request to open; move the task back and clear this hold, or resolve it")
}

func pullTitle(s *subject) string { return clip(s.task.Title, maxPullTitleBytes) }

func (r *run) pullBody(s *subject) string {
	body := fmt.Sprintf("%s\nThis is the work on %s in Cadence. Request changes to send it back, or merge it to complete the task.", r.marker(s), r.taskLink(s))
	if s.link.IssueNumber != 0 {
		body += fmt.Sprintf("\n\nCloses #%d", s.link.IssueNumber)
	}
	return body
}

// retitle follows the task's title when that changes, and otherwise leaves a person's own.
func (r *run) retitle(ctx context.Context, s *subject, pull *gh.PullRequest) error {
	title := pullTitle(s)
	if title == s.link.PullTitle {
		return nil
	}
	if _, _, err := r.api.PullRequests.Edit(ctx, r.owner, r.name, pull.GetNumber(), &gh.PullRequest{Title: &title}); err != nil {
		return err
	}
	s.link.PullTitle = title
	return r.save(ctx, s.link)
}

// adoptPush makes a commit that someone else pushed the task's current one. It asks git, because a
// pull request's head also differs while GitHub is catching up with a push of ours.
func (r *run) adoptPush(ctx context.Context, s *subject, pull *gh.PullRequest) error {
	head := pull.GetHead().GetSHA()
	if s.head == head {
		return nil
	}
	if branch, err := call(ctx, r.read(), workspaces.Branch, taskRef(s.link)); err != nil || op.Value(branch.Commit) != head {
		return err
	}
	push := forges.Push{TaskRef: taskRef(s.link), From: s.head, To: head}
	s.head = head
	err := r.change(ctx, s.link, func(tx *engine.Tx, _ *db.Task) error { return do(ctx, tx, forges.AdoptPush, push) })
	if err != nil || r.CICheck == "" {
		return err
	}
	// The wait for CI counts from when its check was last set.
	return r.setCheckAtHead(ctx, s.link, op.CheckResultSet{Code: r.CICheck, State: op.CheckPending, Commit: head})
}
