// Package briefings shows people and scripts what an agent is told about a task.
package briefings

import (
	"context"

	"cadence/api/op"
	"cadence/internal/engine"
)

// Get handles tasks_briefing.
func Get(ctx context.Context, tx *engine.Tx, in op.BriefingQuery) (op.BriefingReply, error) {
	task, err := tx.Task(ctx, in.ID)
	if err != nil {
		return op.BriefingReply{}, err
	}
	poolID := op.Value(tx.Caller.Lease).PoolID
	if in.PoolID != "" {
		pool, err := tx.Pool(ctx, in.PoolID)
		if err != nil {
			return op.BriefingReply{}, err
		}
		poolID = pool.ID
	}
	view, err := tx.TaskView(ctx, task.ID)
	if err != nil {
		return op.BriefingReply{}, err
	}
	briefing, err := tx.Briefing(ctx, view, poolID)
	return op.BriefingReply{Briefing: briefing, Text: briefing.Markdown()}, err
}
