// Package secrets handles credentials, LLM providers and their tokens. Each belongs to a space or
// to the instance. No reply holds a value.
package secrets

import (
	"context"
	"slices"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
)

// audience is who can use a secret, as it is stored.
type audience struct {
	onlySpaces    []int64
	allowExternal bool
}

// newAudience is that of a secret that is being created.
func newAudience(ctx context.Context, tx *engine.Tx, change op.SharingChange) (audience, error) {
	return audience{onlySpaces: []int64{}, allowExternal: tx.Space.ID != 0}.with(ctx, tx, change)
}

func (a audience) with(ctx context.Context, tx *engine.Tx, change op.SharingChange) (audience, error) {
	op.Apply(&a.allowExternal, change.AllowExternal)
	if tx.Space.ID != 0 {
		if len(op.Value(change.Spaces)) > 0 {
			return a, op.Invalid("spaces", "spaces is only for what belongs to the instance; this belongs to space %s", tx.Space.Key)
		}
		if !a.allowExternal {
			return a, op.Invalid("allow_external", "allow_external can be false only for the instance's secrets: a space's own reach all its pools")
		}
		return a, nil
	}
	if change.Spaces == nil {
		return a, nil
	}
	ids := []int64{}
	for _, key := range *change.Spaces {
		space, err := tx.DB.SpaceGetByKey(ctx, key)
		if db.IsNoRows(err) {
			return a, op.Invalid("spaces", "spaces names %q, which is not the key of a space", key)
		}
		if err != nil {
			return a, err
		}
		ids = append(ids, space.ID)
	}
	slices.Sort(ids)
	a.onlySpaces = slices.Compact(ids)
	return a, nil
}

// view tells no space the keys of the others.
func (a audience) view(ctx context.Context, tx *engine.Tx, ownerID *int64) (sharing op.Sharing, err error) {
	sharing = op.Sharing{AllowExternal: a.allowExternal, Spaces: []string{}}
	switch {
	case ownerID != nil:
		sharing.SpaceKey = &tx.Space.Key
	case len(a.onlySpaces) == 0:
	case tx.Space.ID != 0:
		sharing.Spaces = []string{tx.Space.Key}
	default:
		sharing.Spaces, err = tx.DB.SharedSpaceKeys(ctx, a.onlySpaces)
	}
	return sharing, err
}

// viewEach is for views that read the database.
func viewEach[Row, Item any](
	ctx context.Context, tx *engine.Tx, rows []Row, view func(context.Context, *engine.Tx, Row) (Item, error),
) (items []Item, err error) {
	items = make([]Item, len(rows))
	for i, row := range rows {
		if items[i], err = view(ctx, tx, row); err != nil {
			return nil, err
		}
	}
	return items, nil
}
