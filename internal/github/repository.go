package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"cadence/db"
)

var errMoved = errors.New("has been renamed or transferred")

// reach signs in, and makes sure that the repository is the one that was connected.
func (r *run) reach(ctx context.Context) error {
	var repository *gh.Repository
	err := r.signIn(ctx)
	if err == nil {
		repository, _, err = r.api.Repositories.Get(ctx, r.owner, r.name)
	}
	switch {
	case isMoved(err):
		// git follows no redirect, so the workflow's own address has to change too.
		return fmt.Errorf("%s %w; connect this workflow to its new name, and the tasks carry on", r.Repository, errMoved)
	case statusOf(err) == http.StatusNotFound:
		return fmt.Errorf("%s does not exist, or the credential has no access to it: %w", r.Repository, err)
	case err != nil:
		return err
	}
	if err := r.identify(ctx, repository.GetID()); err != nil {
		return err
	}
	r.connection.DefaultBranch = repository.GetDefaultBranch()
	// An issue that is deleted or transferred shows in no list of changes.
	if repository.GetOpenIssuesCount() < r.openIssues {
		r.connection.ScannedAt = nil
	}
	r.openIssues = repository.GetOpenIssuesCount()
	return r.requireBase(ctx)
}

// identify goes by GitHub's id, since a repository can change its name and anyone can then take the old one.
func (r *run) identify(ctx context.Context, id int64) error {
	c, key := &r.connection, fmt.Sprint(strings.ToLower(r.URL), " ", id)
	if c.RepositoryKey == key {
		return nil
	}
	if c.RepositoryKey != "" {
		return fmt.Errorf("%s is now another repository than the one that was connected; "+
			"connect this workflow to that one's new name, and another workflow to this one", r.Repository)
	}
	if err := r.writer().GitHubLinksRehome(ctx, db.GitHubLinksRehomeParams{WorkflowID: c.WorkflowID, RepositoryKey: key, Home: c.Home}); err != nil {
		return err
	}
	c.RepositoryKey = key
	return nil
}

// requireBase keeps issues from becoming tasks that could only fail, one after another.
func (r *run) requireBase(ctx context.Context) error {
	base, usual := r.repository.BaseBranch, r.connection.DefaultBranch
	if r.Paused || base == usual {
		return nil
	}
	_, _, err := r.api.Git.GetRef(ctx, r.owner, r.name, "heads/"+base)
	if statusOf(err) == http.StatusNotFound {
		return fmt.Errorf("%s has no branch %s, and its default is %s; change the base_branch of the workflow's repository", r.Repository, base, usual)
	}
	return err
}
