package db

import (
	"context"
	"runtime"
	"sync"
	"time"
)

// Batcher serves many callers with one statement. A call that finds it idle runs at once, and those
// that arrive meanwhile run together next. So each is served by a statement that began after it arrived.
type Batcher[In, Out any] struct {
	run     func(context.Context, []In) (Out, error)
	timeout time.Duration

	mu      sync.Mutex
	running bool
	next    *batch[In, Out]
}

type batch[In, Out any] struct {
	ins  []In
	done chan struct{}
	out  Out
	err  error
}

// NewBatcher makes a batcher whose callers share what run returns. The timeout stands in for their
// own deadlines, since no one of them may cancel the rest.
func NewBatcher[In, Out any](timeout time.Duration, run func(context.Context, []In) (Out, error)) *Batcher[In, Out] {
	return &Batcher[In, Out]{run: run, timeout: timeout}
}

// Do waits for the result of the batch that in joins.
func (b *Batcher[In, Out]) Do(ctx context.Context, in In) (out Out, err error) {
	joined := b.join(in)
	select {
	case <-joined.done:
		return joined.out, joined.err
	case <-ctx.Done():
		return out, ctx.Err()
	}
}

func (b *Batcher[In, Out]) join(in In) *batch[In, Out] {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next == nil {
		b.next = &batch[In, Out]{done: make(chan struct{})}
	}
	b.next.ins = append(b.next.ins, in)
	if !b.running {
		b.running = true
		go b.drain()
	}
	return b.next
}

func (b *Batcher[In, Out]) take() (taken *batch[In, Out]) {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken, b.next, b.running = b.next, nil, b.next != nil
	return taken
}

func (b *Batcher[In, Out]) drain() {
	for taken := b.take(); taken != nil; taken = b.take() {
		ctx, cancel := context.WithTimeout(context.Background(), b.timeout)
		taken.out, taken.err = b.run(ctx, taken.ins)
		cancel()
		close(taken.done)
		if len(taken.ins) > 1 {
			// In a crowd, calls that only wait for a processor get to join the next batch.
			runtime.Gosched()
		}
	}
}
