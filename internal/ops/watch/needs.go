package watch

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
)

// liveSpaces leaves out archived spaces, where nothing that a person does would start any work.
func liveSpaces(ctx context.Context, tx *engine.Tx) (map[int64]db.Space, []int64, error) {
	spaces, err := spacesOfCaller(ctx, tx)
	maps.DeleteFunc(spaces, func(_ int64, space db.Space) bool { return space.ArchivedAt != nil })
	return spaces, slices.Collect(maps.Keys(spaces)), err
}

// CountNeeds handles needs_count.
func CountNeeds(ctx context.Context, tx *engine.Tx, _ struct{}) (op.NeedsCount, error) {
	_, ids, err := liveSpaces(ctx, tx)
	if err != nil {
		return op.NeedsCount{}, err
	}
	total, err := tx.DB.NeedsCount(ctx, ids, op.MaxCounted)
	return op.NeedsCount{Total: total}, err
}

// ListNeeds handles needs_list.
func ListNeeds(ctx context.Context, tx *engine.Tx, in op.NeedsQuery) (op.Needs, error) {
	spaces, ids, err := liveSpaces(ctx, tx)
	if err != nil {
		return op.Needs{}, err
	}
	rows, err := tx.DB.NeedsList(ctx, ids, op.MaxCounted)
	needs := op.Needs{Total: int64(len(rows))}
	for i, row := range rows {
		if i == 0 || row.SpaceID != rows[i-1].SpaceID || row.Kind != rows[i-1].Kind || row.Cause != rows[i-1].Cause {
			needs.Groups = append(needs.Groups, groupOf(row, spaces[row.SpaceID]))
		}
		group := &needs.Groups[len(needs.Groups)-1]
		if group.Count++; group.Count <= int(cmp.Or(in.Limit, op.DefaultPageSize)) {
			group.Items = append(group.Items, op.Need{
				TaskKey: op.Optional(row.TaskKey), LeaseID: op.Optional(row.LeaseID), ScheduledRuleID: op.Optional(row.RuleID),
				Title: cmp.Or(row.TaskTitle, row.Title), Reason: op.Optional(row.Reason), Since: row.Since,
			})
		}
	}
	return needs, err
}

func groupOf(row db.NeedsListRow, space db.Space) op.NeedGroup {
	group := op.NeedGroup{SpaceKey: space.Key, Kind: op.NeedKind(row.Kind), Cause: op.Optional(row.Cause)}
	if group.Kind == op.NeedApproval {
		group.Check = &row.Title
	}
	return group
}
