package docker

import (
	"context"
	"sync"
)

// turns is a lock for each key, whose wait can be cancelled.
type turns[K comparable] struct {
	held sync.Map // K to a channel that is closed on release
}

func (t *turns[K]) take(ctx context.Context, key K) (release func(), err error) {
	mine := make(chan struct{})
	for {
		theirs, taken := t.held.LoadOrStore(key, mine)
		if !taken {
			return func() { t.held.Delete(key); close(mine) }, nil
		}
		select {
		case <-theirs.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
