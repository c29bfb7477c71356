package forges

import (
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
)

// These are the handlers that only a forge's connection calls, whichever forge that is. They have no
// route. For all else it calls the handlers that people and workers do.

// Ruling is something done to a task for a reason that lies on its forge.
type Ruling struct {
	op.TaskRef
	Reason string `json:"reason" rule:"max=10000"`
}

func (in Ruling) apply(ctx context.Context, tx *engine.Tx, act func(context.Context, *db.Task, string) error) (struct{}, error) {
	task, err := tx.Task(ctx, in.ID)
	if err == nil {
		err = act(ctx, task, in.Reason)
	}
	return struct{}{}, err
}

// Hold is tasks_set_hold with a cause of its own and a lock. It leaves a blocking hold as it is.
func Hold(ctx context.Context, tx *engine.Tx, in Ruling) (struct{}, error) {
	return in.apply(ctx, tx, tx.HoldForForge)
}

// Flag shows a task that waits in vain among the things that need a person or, with no reason, no longer does.
func Flag(ctx context.Context, tx *engine.Tx, in Ruling) (struct{}, error) {
	return in.apply(ctx, tx, tx.FlagForForge)
}

// Withdraw cancels a task with all its work.
func Withdraw(ctx context.Context, tx *engine.Tx, in Ruling) (struct{}, error) {
	return in.apply(ctx, tx, tx.Withdraw)
}

// Origin says which issue a task was made from.
type Origin struct {
	op.TaskRef
	ExternalID string `json:"external_id" rule:"required,format=line,max=3000"`
}

// SetOrigin gives the task its external id, by which inbound rules find it, unless another task has that.
func SetOrigin(ctx context.Context, tx *engine.Tx, in Origin) (none struct{}, _ error) {
	if _, err := tx.DB.TaskIDByExternalID(ctx, tx.Space.ID, in.ExternalID); !db.IsNoRows(err) {
		return none, err
	}
	task, err := tx.Task(ctx, in.ID)
	if err != nil {
		return none, err
	}
	task.ExternalID = &in.ExternalID
	return none, tx.SaveTask(ctx, task)
}

// Push is a change to a task's branch that was made on the forge.
type Push struct {
	op.TaskRef
	From string `json:"from" rule:"format=commit"`
	To   string `json:"to" rule:"required,format=commit"`
}

// AdoptPush makes the pushed commit the task's current one, unless a worker has saved another meanwhile.
func AdoptPush(ctx context.Context, tx *engine.Tx, in Push) (struct{}, error) {
	_, branch, err := branchOf(ctx, tx, in.ID)
	if err == nil && branch.Head == in.From {
		branch.Head, branch.MergedCommit = in.To, nil
		err = tx.RecordBranch(ctx, branch)
	}
	return struct{}{}, err
}

// Merge is a merge of a task's branch into its base that was made on the forge.
type Merge struct {
	op.TaskRef
	Summary string `json:"summary" rule:"required,format=line,max=1000"`
	// Head is the commit that was merged, and Result the base's commit afterwards.
	Head     string `json:"head" rule:"required,format=commit"`
	Result   string `json:"result" rule:"format=commit"`
	ByPerson bool   `json:"by_person"`
	// StageID, if set, is where the task goes.
	StageID op.Ref `json:"stage_id"`
}

// Land completes a task that has been merged.
func Land(ctx context.Context, tx *engine.Tx, in Merge) (none struct{}, _ error) {
	task, branch, err := branchOf(ctx, tx, in.ID)
	if err != nil {
		return none, err
	}
	landing := engine.Landing{Summary: in.Summary, Commit: in.Head, ByPerson: in.ByPerson}
	if branch.Head == in.Head {
		branch.MergedCommit = op.Optional(in.Result)
		err = tx.RecordBranch(ctx, branch)
	} else {
		landing.Summary += ", at another commit than the last that Cadence saw on its branch"
	}
	if err == nil && in.StageID != "" {
		landing.Stage, err = tx.Stage(ctx, &task.WorkflowID, in.StageID)
	}
	if err != nil {
		return none, err
	}
	return none, tx.Land(ctx, task, landing)
}

func branchOf(ctx context.Context, tx *engine.Tx, ref op.Ref) (task *db.Task, branch db.TaskBranch, err error) {
	if task, err = tx.Task(ctx, ref); err != nil {
		return nil, branch, err
	}
	repository, err := tx.Repository(ctx, task.WorkflowID)
	if err == nil {
		branch, err = tx.Branch(ctx, task, repository)
	}
	return task, branch, err
}
