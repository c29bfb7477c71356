package workspaces

import (
	"context"
	"errors"
	"strings"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/gitmirror"
)

// workspace is a task's branch in its repository.
type workspace struct {
	*gitmirror.Mirror
	task       *db.Task
	repository db.Repository
	// recorded is the branch as it was last seen.
	recorded db.TaskBranch
	// base and head are the two branches' commits at the remote, once look has run. head may be empty.
	base, head string
}

func open(ctx context.Context, tx *engine.Tx, task *db.Task, workflowID int64) (w *workspace, err error) {
	w = &workspace{task: task}
	if w.repository, err = tx.Repository(ctx, workflowID); err != nil {
		return nil, err
	}
	if w.recorded, err = tx.Branch(ctx, task, w.repository); err != nil {
		return nil, err
	}
	remote, err := tx.Remote(ctx, w.repository)
	if err != nil {
		return nil, err
	}
	w.Mirror, err = tx.Engine.Mirrors.Open(ctx, tx.Space.ID, remote)
	return w, err
}

// look asks the remote where the two branches are now, and fetches them.
func (w *workspace) look(ctx context.Context) error {
	base, branch := gitmirror.Heads+w.repository.BaseBranch, gitmirror.Heads+w.recorded.Name
	tips, err := w.Sync(ctx, base, branch)
	if w.base, w.head = tips[base], tips[branch]; err == nil && w.base == "" {
		err = op.Conflict(op.CodeRepositoryFailed,
			"the repository has no branch %s; push it, or change base_branch with repositories_set", w.repository.BaseBranch)
	}
	return err
}

// seenAt gives the branch's record for a new head.
func (w *workspace) seenAt(head string) db.TaskBranch {
	branch := w.recorded
	branch.Head, branch.BaseCommit, branch.MergedCommit = head, w.base, nil
	return branch
}

// Refusing turns git's failures in a handler into refusals.
func Refusing[In, Out any](handle func(context.Context, *engine.Tx, In) (Out, error)) func(context.Context, *engine.Tx, In) (Out, error) {
	return func(ctx context.Context, tx *engine.Tx, in In) (Out, error) {
		out, err := handle(ctx, tx, in)
		return out, refusal(err)
	}
}

func refusal(err error) error {
	if failure, ok := errors.AsType[*gitmirror.Error](err); ok {
		return op.Conflict(op.CodeRepositoryFailed, "git failed: %s", failure.Message)
	}
	return err
}

// view opens a task's branch to be shown, with the commit to show it against.
func view(ctx context.Context, tx *engine.Tx, ref op.Ref) (w *workspace, since string, err error) {
	task, err := tx.Task(ctx, ref)
	if err != nil {
		return nil, "", err
	}
	if w, err = open(ctx, tx, task, task.WorkflowID); err != nil {
		return nil, "", err
	}
	if err := w.look(ctx); err != nil {
		return nil, "", err
	}
	if w.head == "" && w.recorded.Head != "" && w.Has(ctx, w.recorded.Head) {
		// Forges delete a branch once it is merged.
		w.head = w.recorded.Head
	}
	if w.head == "" {
		return w, "", nil
	}
	// The base branch itself would hide all of a branch that has been merged into it.
	merged, err := w.Contains(ctx, w.base, w.head)
	if merged && w.recorded.Head != "" && w.Has(ctx, w.recorded.BaseCommit) {
		return w, w.recorded.BaseCommit, err
	}
	return w, w.base, err
}

// Branch handles tasks_branch.
func Branch(ctx context.Context, tx *engine.Tx, in op.TaskRef) (history op.BranchHistory, err error) {
	w, since, err := view(ctx, tx, in.ID)
	if err != nil {
		return history, err
	}
	history.Branch = op.Branch{Name: w.recorded.Name, Base: w.repository.BaseBranch, Commit: op.Optional(w.head)}
	if history.Rescues, err = rescuesOf(ctx, tx, w.task.ID); err != nil || w.head == "" {
		return history, err
	}
	if w.head == w.recorded.Head {
		history.MergedCommit = w.recorded.MergedCommit
	}
	if history.Commits, history.Truncated, err = w.Commits(ctx, since, w.head); err != nil {
		return history, err
	}
	history.Conflicts, err = w.Conflicts(ctx, w.base, w.head)
	return history, err
}

// Diff handles tasks_diff.
func Diff(ctx context.Context, tx *engine.Tx, in op.DiffQuery) (op.Diff, error) {
	if strings.HasPrefix(in.Path, "/") || strings.Contains("/"+in.Path+"/", "/../") {
		return op.Diff{}, op.Invalid("path", "path must start from the top of the repository, as src/main.go does")
	}
	w, since, err := view(ctx, tx, in.ID)
	if err != nil || w.head == "" {
		return op.Diff{}, err
	}
	return w.Diff(ctx, since, w.head, in.Path)
}
