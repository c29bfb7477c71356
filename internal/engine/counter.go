package engine

import (
	"cmp"
	"context"
	"time"

	"cadence/api/op"
)

const (
	// acquirePoll covers a wake-up that another replica failed to pass on.
	acquirePoll = 2 * time.Second
	// standByPatience bounds how long a transaction holds its lock for a worker's word.
	standByPatience = 250 * time.Millisecond
)

// counter is where an external pool's workers wait at this server. They stand one behind another,
// so that a new lease wakes one of them and not all.
type counter struct {
	// front is held by the first in line.
	front chan struct{}
	// offered is unbuffered, so that the first is either taken on by one transaction or free to leave.
	offered chan *waitingWorker
}

type waitingWorker struct {
	ask
	// standsBy says, once the worker is taken on, whether its call is still wanted and allowed.
	standsBy chan error
	// acquired may be read once answered is closed. Given no lease, the worker tries for itself.
	acquired op.Acquired
	answered chan struct{}
}

func (e *Engine) counterOf(poolID int64) counter {
	known, _ := e.counters.LoadOrStore(poolID, counter{front: make(chan struct{}, 1), offered: make(chan *waitingWorker)})
	return known.(counter)
}

func (tx *Tx) awaitLease(ctx context.Context, asked ask, wait time.Duration) (op.Acquired, error) {
	if wait == 0 {
		return tx.tryAcquire(ctx, asked)
	}
	patience, cancel := tx.Engine.Patience(ctx, wait)
	defer cancel()

	counter := tx.Engine.counterOf(asked.poolID)
	asked.waited = len(counter.front) > 0
	select {
	case counter.front <- struct{}{}:
		defer func() { <-counter.front }()
	case <-patience.Done():
		return op.Acquired{}, nil
	}
	if asked.waited {
		// The one in front may have been an earlier try of this call.
		if earlier, err := tx.acquiredEarlier(ctx); err != nil || earlier.Lease != nil {
			return earlier, err
		}
	}
	waiter := tx.Engine.Bus.Subscribe(poolTopic(asked.poolID), topicRoom)
	defer waiter.Close()
	for ; patience.Err() == nil; asked.waited = true {
		if acquired, err := tx.tryAcquire(ctx, asked); err != nil || acquired.Lease != nil {
			return acquired, err
		}
		worker := &waitingWorker{ask: asked, standsBy: make(chan error, 1), answered: make(chan struct{})}
		select {
		case counter.offered <- worker:
			if acquired := worker.await(ctx); acquired.Lease != nil {
				return acquired, nil
			}
		case <-waiter.Woken():
		case <-time.After(acquirePoll):
		case <-patience.Done():
		}
	}
	return op.Acquired{}, nil
}

// await has the call authorised again, while the transaction that took it on does its part.
func (w *waitingWorker) await(ctx context.Context) op.Acquired {
	ctx, cancel := context.WithTimeout(ctx, standByPatience)
	defer cancel()
	w.standsBy <- w.call.StillAllowed(ctx)
	<-w.answered
	return w.acquired
}

// serveWorkers hands a lease to the worker that waits at each pool whose queue has changed, which
// spares that worker a transaction of its own.
func (tx *Tx) serveWorkers(ctx context.Context) error {
	if tx.Engine.hasCeiling(tx.Space) {
		// The room may be owed to another pool's lease.
		return nil
	}
	for _, poolID := range tx.externalPools {
		select {
		case worker := <-tx.Engine.counterOf(poolID).offered:
			if err := tx.serve(ctx, worker); err != nil {
				return err
			}
		default:
		}
	}
	return tx.Settle(ctx)
}

func (tx *Tx) serve(ctx context.Context, worker *waitingWorker) error {
	tx.serving = append(tx.serving, worker)
	// What is wrong with the worker's call, such as a key that was used before, must not fail this one.
	failure, err := tx.Attempt(ctx, func() (err error) {
		worker.acquired, err = tx.handOver(ctx, worker.ask)
		return cmp.Or(err, <-worker.standsBy)
	})
	if failure != nil {
		worker.acquired = op.Acquired{}
	}
	return err
}

// answerWorkers lets them go, with their leases only if those are committed.
func (tx *Tx) answerWorkers(committed bool) {
	for _, worker := range tx.serving {
		if !committed {
			worker.acquired = op.Acquired{}
		}
		close(worker.answered)
	}
	tx.serving = nil
}
