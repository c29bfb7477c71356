// Package watch handles the operations of someone who watches over the work: a board, what needs a
// person, and waiting for a change.
package watch

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
)

// changePoll catches a task's change whose wake-up from another replica was lost.
const changePoll = 5 * time.Second

// spacesOfCaller returns the caller's spaces by id.
func spacesOfCaller(ctx context.Context, tx *engine.Tx) (map[int64]db.Space, error) {
	rows, err := tx.DB.SpacesOfUser(ctx, db.SpacesOfUserParams{UserID: tx.Caller.User.ID, MaxRows: math.MaxInt32})
	spaces := make(map[int64]db.Space, len(rows))
	for _, row := range rows {
		spaces[row.Space.ID] = row.Space
	}
	return spaces, err
}

// WaitForChanges handles changes_wait.
func WaitForChanges(ctx context.Context, tx *engine.Tx, in op.ChangesQuery) (op.Changes, error) {
	ids, err := watchedSpaceIDs(ctx, tx, in.Spaces)
	if err != nil {
		return op.Changes{}, err
	}
	topics := make([]db.Topic, len(ids))
	for i, id := range ids {
		topics[i] = engine.SpaceTopic(id)
	}
	waiter := tx.Engine.Bus.Subscribe(topics...)
	defer waiter.Close()
	patience, cancel := tx.Engine.Patience(ctx, time.Duration(in.WaitSeconds)*time.Second)
	defer cancel()
	for woken := false; ; {
		cursor, err := tx.DB.BoardPosition(ctx, ids)
		changes := op.Changes{Changed: woken || cursor != in.Cursor, Cursor: cursor}
		if err != nil || changes.Changed || patience.Err() != nil {
			return changes, err
		}
		// A change of configuration writes no timeline entry, so the wake-up itself has to count.
		round, endRound := context.WithTimeout(patience, changePoll)
		woken = waiter.Wait(round, 2*changePoll)
		endRound()
	}
}

func watchedSpaceIDs(ctx context.Context, tx *engine.Tx, keys []string) ([]int64, error) {
	spaces, err := spacesOfCaller(ctx, tx)
	all := slices.Collect(maps.Keys(spaces))
	if err != nil || len(keys) == 0 {
		return all, err
	}
	ids := make([]int64, len(keys))
	for i, key := range keys {
		found := slices.IndexFunc(all, func(id int64) bool { return strings.EqualFold(spaces[id].Key, key) })
		if found < 0 {
			return nil, op.NotFound("space", key)
		}
		ids[i] = all[found]
	}
	return ids, nil
}

// ListAssignees handles assignees_list.
func ListAssignees(ctx context.Context, tx *engine.Tx, _ op.InSpace) (op.List[op.Assignee], error) {
	rows, err := tx.DB.BoardAssignees(ctx, tx.Space.ID)
	list := op.List[op.Assignee]{Items: make([]op.Assignee, len(rows))}
	for i, row := range rows {
		list.Items[i] = op.Assignee(row)
	}
	return list, err
}
