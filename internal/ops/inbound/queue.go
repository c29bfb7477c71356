package inbound

import (
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

// ListQueue handles inbound_queue_list.
func ListQueue(ctx context.Context, tx *engine.Tx, in op.QueueFilter) (op.List[op.Match], error) {
	return paging.List(in.Page, func(w paging.Window) ([]db.InboundQueueListRow, error) {
		params := db.InboundQueueListParams{SpaceID: tx.Space.ID, AfterID: w.After, MaxRows: w.Rows()}
		if in.TaskID != "" {
			task, err := tx.Task(ctx, in.TaskID)
			if err != nil {
				return nil, err
			}
			params.TaskID = task.ID
		}
		if in.PoolID != "" {
			pool, err := tx.Pool(ctx, in.PoolID)
			if err != nil {
				return nil, err
			}
			params.PoolID = pool.ID
		}
		return tx.DB.Replanned().InboundQueueList(ctx, params)
	}, func(row db.InboundQueueListRow) (int64, op.Match) {
		return row.InboundMatch.ID, matchView(row.InboundMatch, row.TaskKey)
	})
}

// RemoveQueued handles inbound_queue_remove. The match stays on its delivery, as failed.
func RemoveQueued(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Match, error) {
	row, err := tx.DB.InboundMatchGet(ctx, tx.Space.ID, in.ID.ID())
	if err != nil {
		return op.Match{}, engine.OrNotFound(err, "match", in.ID)
	}
	match := matchView(row.InboundMatch, row.TaskKey)
	if match.State != op.MatchQueued {
		return op.Match{}, op.Conflict("not_queued", "match %d has had its turn: it is %s", match.ID, match.State)
	}
	match.State, match.Reason = op.MatchFailed, new(tx.Actor()+" removed it from the queue")
	return match, tx.DB.InboundMatchEnd(ctx, db.InboundMatchEndParams{ID: match.ID, State: string(match.State), Reason: match.Reason})
}
