package engine

import (
	"context"
	"time"

	"cadence/api/op"
)

// acquirePoll covers a wake-up that another replica failed to pass on.
const acquirePoll = 2 * time.Second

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
	select {
	case counter.front <- struct{}{}:
		defer func() { <-counter.front }()
	case <-patience.Done():
		return op.Acquired{}, nil
	}
	waiter := tx.Engine.Bus.Subscribe(poolTopic(asked.poolID), topicRoom)
	defer waiter.Close()
	for patience.Err() == nil {
		if acquired, err := tx.tryAcquire(ctx, asked); err != nil || acquired.Lease != nil {
			return acquired, err
		}
		worker := &waitingWorker{ask: asked, answered: make(chan struct{})}
		select {
		case counter.offered <- worker:
			if <-worker.answered; worker.acquired.Lease != nil {
				return worker.acquired, nil
			}
		case <-waiter.Woken():
		case <-time.After(acquirePoll):
		case <-patience.Done():
		}
	}
	return op.Acquired{}, nil
}

// serveWorkers hands a lease to the worker that waits at each pool whose queue has changed, which
// spares that worker a transaction of its own.
func (tx *Tx) serveWorkers(ctx context.Context) error {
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
		return err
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
