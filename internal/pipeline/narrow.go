package pipeline

import (
	"context"

	"cadence/api/op"
	"cadence/internal/engine"
)

// narrowedForWorkers has a list give a lease's token only what narrow leaves of each item.
func narrowedForWorkers[In, Item any](
	list func(context.Context, *engine.Tx, In) (op.List[Item], error), narrow func(Item) Item,
) func(context.Context, *engine.Tx, In) (op.List[Item], error) {
	return func(ctx context.Context, tx *engine.Tx, in In) (op.List[Item], error) {
		page, err := list(ctx, tx, in)
		if tx.Caller.Lease != nil {
			for i, item := range page.Items {
				page.Items[i] = narrow(item)
			}
		}
		return page, err
	}
}
