package engine

import (
	"context"
	"slices"

	"cadence/api/op"
	"cadence/db"
)

// Reach is the set of tasks that a caller may name: the union of its fields.
type Reach struct {
	All        bool
	WorkflowID int64
	IDs        []int64
	// ParentIDs are tasks whose children are in reach.
	ParentIDs []int64
}

func (r *Reach) includes(task *db.Task) bool {
	return r.All || task.WorkflowID == r.WorkflowID || slices.Contains(r.IDs, task.ID) ||
		slices.Contains(r.ParentIDs, op.Value(task.ParentID))
}

// Reach returns what the caller reaches: the whole space, or for a worker its pool's lease scopes.
func (tx *Tx) Reach(ctx context.Context) (*Reach, error) {
	lease := tx.Caller.Lease
	if lease == nil {
		return &Reach{All: true}, nil
	}
	if tx.reach != nil {
		return tx.reach, nil
	}
	pool, err := tx.pool(ctx, lease.PoolID)
	if err != nil {
		return nil, err
	}
	reach := &Reach{All: slices.Contains(pool.LeaseScopes, op.ScopeSpace)}
	if lease.SubjectKind == op.SubjectWorkflow && slices.Contains(pool.LeaseScopes, op.ScopeWorkflow) {
		reach.WorkflowID = lease.SubjectID
	}
	if lease.TaskID != nil {
		if err := tx.reachAround(ctx, reach, lease, pool.LeaseScopes); err != nil {
			return nil, err
		}
	}
	tx.reach = reach
	return reach, nil
}

func (tx *Tx) reachAround(ctx context.Context, reach *Reach, lease *db.Lease, scopes []op.LeaseScope) error {
	task, err := tx.task(ctx, *lease.TaskID)
	if err != nil {
		return err
	}
	withChildren := func(id int64) { reach.IDs, reach.ParentIDs = append(reach.IDs, id), append(reach.ParentIDs, id) }
	if slices.Contains(scopes, op.ScopeTask) {
		withChildren(task.ID)
	}
	if slices.Contains(scopes, op.ScopeParent) && task.ParentID != nil {
		withChildren(*task.ParentID)
	}
	if slices.Contains(scopes, op.ScopeWorkflow) {
		reach.WorkflowID, reach.IDs = op.Value(lease.TaskWorkflowID), append(reach.IDs, task.ID)
	}
	if slices.Contains(scopes, op.ScopeDependencies) {
		neighbours, err := tx.DB.DependencyNeighbourIDs(ctx, task.ID)
		reach.IDs = append(reach.IDs, neighbours...)
		return err
	}
	return nil
}

func (tx *Tx) requireReach(ctx context.Context, task *db.Task) error {
	reach, err := tx.Reach(ctx)
	if err == nil && !reach.includes(task) {
		return op.Forbidden("task %s is outside this lease's scopes", task.Key)
	}
	return err
}
