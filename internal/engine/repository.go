package engine

import (
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/gitmirror"
)

// Repository returns the workflow's repository.
func (tx *Tx) Repository(ctx context.Context, workflowID int64) (db.Repository, error) {
	repository, err := tx.DB.RepositoryGet(ctx, workflowID)
	if db.IsNoRows(err) {
		err = op.Conflict(op.CodeNoRepository, "workflow %d has no repository; give it one with repositories_set", workflowID)
	}
	return repository, err
}

// Remote opens the repository's credential. It is read at each use, so a new value serves at once,
// even for a lease that is under way.
func (tx *Tx) Remote(ctx context.Context, repository db.Repository) (remote gitmirror.Remote, err error) {
	remote = gitmirror.Remote{URL: repository.URL, Username: repository.Username, KnownHosts: op.Value(repository.KnownHosts)}
	if repository.Credential == nil {
		remote.Secret, err = tx.appToken(ctx, repository)
	} else {
		remote.Secret, err = tx.RepositoryCredential(ctx, *repository.Credential, repository.SetByInstanceAdmin)
	}
	return remote, err
}

// RepositoryCredential opens a credential that is to be sent to the host of a repository.
func (tx *Tx) RepositoryCredential(ctx context.Context, name string, setByInstanceAdmin bool) (string, error) {
	found, err := tx.DB.CredentialsResolve(ctx, tx.Space.ID, []string{name})
	switch {
	case err != nil:
		return "", err
	case len(found) == 0:
		return "", op.Conflict(op.CodeRepositoryFailed, "there is no live credential %q for this space; add it with credentials_create", name)
	case !found[0].AllowExternal && !setByInstanceAdmin:
		return "", op.Conflict(op.CodeRepositoryFailed,
			"the instance's credential %q goes only to a repository that an instance admin has set; set its allow_external, or give the space its own", name)
	}
	secret, err := tx.Engine.Keys.Open(SealedCredential, found[0].Sealed)
	if err != nil {
		return "", op.Conflict(op.CodeRepositoryFailed, "credential %q cannot be decrypted; restore the encryption key, or give it a new value", name)
	}
	return string(secret), nil
}

// Branch returns the task's branch as it was last seen. Its head is empty until it has work.
func (tx *Tx) Branch(ctx context.Context, task *db.Task, repository db.Repository) (db.TaskBranch, error) {
	branch, err := tx.DB.TaskBranchGet(ctx, task.ID, repository.URL)
	if db.IsNoRows(err) {
		return db.TaskBranch{TaskID: task.ID, URL: repository.URL, Name: repository.BranchPrefix + task.Key}, nil
	}
	return branch, err
}

// RecordBranch stores what has been seen of a task's branch. Every change to one passes through here.
func (tx *Tx) RecordBranch(ctx context.Context, branch db.TaskBranch) error {
	return tx.DB.TaskBranchSet(ctx, db.TaskBranchSetParams(branch))
}
