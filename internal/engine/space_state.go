package engine

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// lockers is how many of a server's transactions may hold or wait for one space's lock. The rest
// wait without a connection, so that a busy space cannot starve the others.
const lockers = 2

// spaceState is what a server keeps in memory for a space. Losing it costs only time.
type spaceState struct {
	lockers *semaphore.Weighted

	mu    sync.Mutex
	setup *setup
}

func (e *Engine) spaceState(id int64) *spaceState {
	state, known := e.spaces.Load(id)
	if !known {
		state, _ = e.spaces.LoadOrStore(id, &spaceState{lockers: semaphore.NewWeighted(lockers)})
	}
	return state.(*spaceState)
}

// share returns the setup of fresh's revision that transactions share, which is fresh if there is none yet.
func (s *spaceState) share(fresh *setup) *setup {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.setup == nil || s.setup.revision != fresh.revision {
		s.setup = fresh
	}
	return s.setup
}

// awaitTurn waits until a transaction may ask for the space's lock. One on the instance has no lock to ask for.
func (e *Engine) awaitTurn(ctx context.Context, spaceID int64) (done func(), err error) {
	if spaceID == 0 {
		return func() {}, nil
	}
	turns := e.spaceState(spaceID).lockers
	return func() { turns.Release(1) }, turns.Acquire(ctx, 1)
}
