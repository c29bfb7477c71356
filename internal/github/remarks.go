package github

import (
	"context"
	"fmt"
	"slices"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/tasks"
)

// remark is something that a trusted person has said.
type remark struct{ key, text string }

// thread is all that trusted people now say in one place. Each remark's key starts with the thread's name.
type thread struct {
	name    string
	remarks []remark
}

func (t *thread) add(id any, text string) { t.remarks = append(t.remarks, remark{t.key(id), text}) }

func (t *thread) key(id any) string { return fmt.Sprintf("%s/%v", t.name, id) }

// outdated gives the keys of what the task was given from the thread, and has since been edited or deleted.
func (t *thread) outdated(link *db.GitHubLink) (keys []string) {
	for key, heard := range link.Heard {
		stands := func(r remark) bool { return r.key == key && digest(r.text) == heard.Digest }
		if strings.HasPrefix(key, t.key("")) && !slices.ContainsFunc(t.remarks, stands) {
			keys = append(keys, key)
		}
	}
	return keys
}

// hasNews reports whether passOn would change anything.
func (t *thread) hasNews(link *db.GitHubLink) bool {
	return len(t.outdated(link)) > 0 || slices.ContainsFunc(t.remarks, func(r remark) bool { return !hasHeard(link, r.key) })
}

func hasHeard(link *db.GitHubLink, key string) bool { return link.Heard[key].CommentID != 0 }

// passOn makes the task's comments, where the next briefing finds them, say what the thread does.
func (t *thread) passOn(ctx context.Context, tx *engine.Tx, link *db.GitHubLink) error {
	for _, key := range t.outdated(link) {
		if err := do(ctx, tx, tasks.DeleteComment, op.ByID{ID: op.ID(link.Heard[key].CommentID)}); err != nil && !op.HasCode(err, op.CodeNotFound) {
			return err
		}
		delete(link.Heard, key)
	}
	for _, r := range t.remarks {
		if hasHeard(link, r.key) {
			continue
		}
		comment, err := call(ctx, tx, tasks.CreateComment, op.CommentCreate{OfTask: ofTask(link), Body: clip(r.text, maxBodyBytes)})
		if err != nil {
			return err
		}
		link.Heard[r.key] = db.GitHubRemark{CommentID: comment.ID, Digest: digest(r.text)}
	}
	return nil
}

// conversation gives the comments on an issue or a pull request, and asks for them only if it may have some.
func (r *run) conversation(ctx context.Context, number int, mayHaveSome bool) (*thread, error) {
	t := &thread{name: fmt.Sprint(number)}
	if !mayHaveSome {
		return t, nil
	}
	comments, err := r.comments(ctx, number)
	for _, comment := range comments {
		if strings.HasPrefix(comment.GetBody(), markerPrefix) {
			continue
		}
		login := comment.GetUser().GetLogin()
		if trusted, err := r.trusts(ctx, login); err != nil {
			return nil, err
		} else if trusted {
			t.add(comment.GetID(), fmt.Sprintf("%s wrote on #%d:\n\n%s", login, number, comment.GetBody()))
		}
	}
	return t, err
}

func (r *run) comments(ctx context.Context, number int) ([]*gh.IssueComment, error) {
	return all(r.api.Issues.ListCommentsIter(ctx, r.owner, r.name, number, &gh.IssueListCommentsOptions{ListOptions: fullPages}))
}

// syncComments follows the pull request's comments, and edits to the issue's, which need not show as a change to the issue.
func (r *run) syncComments(ctx context.Context, s *subject, pull *gh.PullRequest) error {
	link := s.link
	follow := func(number int, mayHaveSome bool) error {
		t, err := r.conversation(ctx, number, mayHaveSome)
		if err != nil || !t.hasNews(link) {
			return err
		}
		return r.change(ctx, link, func(tx *engine.Tx, _ *db.Task) error { return t.passOn(ctx, tx, link) })
	}
	issue := thread{name: fmt.Sprint(link.IssueNumber)}
	if heardSome := len(issue.outdated(link)) > 0; heardSome && link.IssueState == stateOpen {
		if err := follow(int(link.IssueNumber), true); err != nil {
			return err
		}
	}
	return follow(pull.GetNumber(), pull.GetComments() > 0)
}
