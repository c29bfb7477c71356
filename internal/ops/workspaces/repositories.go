// Package workspaces handles the operations on repositories and on tasks' branches. All that they
// do with git happens outside any transaction, and what came of it is recorded afterwards.
package workspaces

import (
	"cmp"
	"context"
	"strings"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/gitmirror"
)

// SetRepository handles repositories_set.
func SetRepository(ctx context.Context, tx *engine.Tx, in op.RepositorySet) (op.Repository, error) {
	workflow, err := tx.Workflow(ctx, in.WorkflowID)
	if err != nil {
		return op.Repository{}, err
	}
	repository := db.Repository{
		WorkflowID: workflow.ID, URL: in.URL, BaseBranch: cmp.Or(in.BaseBranch, op.DefaultBaseBranch),
		BranchPrefix: cmp.Or(in.BranchPrefix, op.DefaultBranchPrefix), Credential: op.Optional(in.Credential),
		Username: cmp.Or(in.Username, op.DefaultGitUsername), KnownHosts: op.Optional(in.KnownHosts),
		SetByInstanceAdmin: tx.Caller.User.InstanceAdmin, UpdatedAt: tx.Now,
	}
	if err := checkSettings(repository); err != nil {
		return op.Repository{}, err
	}
	if _, err := tx.Remote(ctx, repository); op.AsError(err) != nil {
		return op.Repository{}, op.Invalid("credential", "%v", err)
	}
	if in.MergeCheck != "" {
		check, err := tx.Check(ctx, op.Ref(in.MergeCheck))
		if err != nil {
			return op.Repository{}, err
		}
		repository.MergeCheck = &check.Code
	}
	repository, err = tx.DB.RepositorySet(ctx, db.RepositorySetParams(repository))
	return repositoryView(repository), err
}

func checkSettings(r db.Repository) error {
	transport, err := gitmirror.TransportOf(r.URL)
	switch {
	case err != nil:
		return op.Invalid("url", "url %v", err)
	case (transport == gitmirror.Local || transport == gitmirror.HTTP) && !r.SetByInstanceAdmin:
		return op.Forbidden("only an instance admin can name a repository by a path on the server, or by an http address")
	case transport == gitmirror.SSH && r.Credential == nil:
		return op.Invalid("credential", "an ssh address needs a credential that holds a private key")
	case transport == gitmirror.SSH && r.KnownHosts == nil:
		return op.Invalid("known_hosts", "an ssh address needs known_hosts: give what ssh-keyscan prints for its host")
	case !gitmirror.IsBranchName(r.BaseBranch):
		return op.Invalid("base_branch", "base_branch must be a branch's name, such as main or release/2.0")
	case !gitmirror.IsBranchName(r.BranchPrefix + "KEY-1"):
		return op.Invalid("branch_prefix", "branch_prefix must be the start of a branch's name, such as cadence/")
	case strings.HasPrefix(r.BaseBranch, r.BranchPrefix):
		return op.Invalid("base_branch", "base_branch must not start with %s, as the tasks' own branches do", r.BranchPrefix)
	case strings.Contains(r.Username, ":"):
		return op.Invalid("username", "username must have no colon")
	default:
		return nil
	}
}

// GetRepository handles repositories_get.
func GetRepository(ctx context.Context, tx *engine.Tx, in op.RepositoryRef) (op.Repository, error) {
	repository, err := findRepository(ctx, tx, in.WorkflowID)
	return repositoryView(repository), err
}

// DeleteRepository handles repositories_delete.
func DeleteRepository(ctx context.Context, tx *engine.Tx, in op.RepositoryRef) (op.Deleted, error) {
	repository, err := findRepository(ctx, tx, in.WorkflowID)
	if err != nil {
		return op.Deleted{}, err
	}
	inUse, err := tx.DB.CheckoutIsOpenIn(ctx, repository.WorkflowID)
	if err != nil {
		return op.Deleted{}, err
	}
	if inUse {
		return op.Deleted{}, op.Conflict("in_use", "leases have yet to save their work to the repository; wait for them, or cancel them")
	}
	return op.Deleted{ID: repository.WorkflowID, Deleted: true}, tx.DB.RepositoryDelete(ctx, repository.WorkflowID)
}

func findRepository(ctx context.Context, tx *engine.Tx, workflowRef op.Ref) (db.Repository, error) {
	workflow, err := tx.Workflow(ctx, workflowRef)
	if err != nil {
		return db.Repository{}, err
	}
	repository, err := tx.DB.RepositoryGet(ctx, workflow.ID)
	return repository, engine.OrNotFound(err, "the repository of workflow", workflowRef)
}

func repositoryView(r db.Repository) op.Repository {
	return op.Repository{
		WorkflowID: r.WorkflowID, URL: r.URL, BaseBranch: r.BaseBranch, BranchPrefix: r.BranchPrefix, Credential: r.Credential,
		Username: r.Username, KnownHosts: r.KnownHosts, MergeCheck: r.MergeCheck, UpdatedAt: r.UpdatedAt,
	}
}
