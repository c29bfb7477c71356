package db

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	busChannel = "cadence"
	// forwardEvery batches notifications, so that a busy server sends few.
	forwardEvery = 20 * time.Millisecond
)

// Topic names something that a waiter can be woken for.
type Topic string

// Bus wakes waiters: at once in this process, and through NOTIFY in other replicas. A wake-up is
// only a hint and can be missed, so every waiter also polls.
type Bus struct {
	store *Store
	// id tells this process's notifications from the others'.
	id string

	mu      sync.Mutex
	waiters map[Topic]map[chan struct{}]bool
	// unsent is nil while the bus is local.
	unsent  map[Topic]bool
	forward chan struct{}
}

// NewBus makes a bus that is local until Run is called.
func NewBus(store *Store) *Bus {
	return &Bus{store: store, id: rand.Text(), forward: make(chan struct{}, 1), waiters: map[Topic]map[chan struct{}]bool{}}
}

// Waiter is a subscription. Subscribe before looking, so that nothing falls between look and wait.
type Waiter struct {
	bus    *Bus
	topics []Topic
	woken  chan struct{}
}

// Subscribe starts listening for the topics.
func (b *Bus) Subscribe(topics ...Topic) *Waiter {
	w := &Waiter{bus: b, topics: topics, woken: make(chan struct{}, 1)}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, topic := range topics {
		if b.waiters[topic] == nil {
			b.waiters[topic] = map[chan struct{}]bool{}
		}
		b.waiters[topic][w.woken] = true
	}
	return w
}

// Wait returns true on a wake-up or after poll, and false once ctx is done.
func (w *Waiter) Wait(ctx context.Context, poll time.Duration) bool {
	select {
	case <-w.woken:
	case <-time.After(poll):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Woken is Wait's wake-up, for a caller that has more to select from.
func (w *Waiter) Woken() <-chan struct{} { return w.woken }

// Close ends the subscription.
func (w *Waiter) Close() {
	w.bus.mu.Lock()
	defer w.bus.mu.Unlock()
	for _, topic := range w.topics {
		delete(w.bus.waiters[topic], w.woken)
		if len(w.bus.waiters[topic]) == 0 {
			delete(w.bus.waiters, topic)
		}
	}
}

// Publish wakes the topics' waiters.
func (b *Bus) Publish(topics ...Topic) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, topic := range topics {
		if b.wake(topic); b.unsent != nil {
			b.unsent[topic] = true
			poke(b.forward)
		}
	}
}

func (b *Bus) wake(topic Topic) {
	for woken := range b.waiters[topic] {
		poke(woken)
	}
}

func poke(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Run joins the bus to the other replicas' until ctx is done.
func (b *Bus) Run(ctx context.Context) {
	b.mu.Lock()
	b.unsent = map[Topic]bool{}
	b.mu.Unlock()
	var sender sync.WaitGroup
	sender.Go(func() { b.send(ctx) })
	defer sender.Wait()
	for ctx.Err() == nil {
		// An error is a lost connection, which waiters ride out by polling.
		_ = b.listen(ctx)
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

func (b *Bus) send(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-b.forward:
		}
		time.Sleep(forwardEvery)
		b.mu.Lock()
		topics := slices.Collect(maps.Keys(b.unsent))
		clear(b.unsent)
		b.mu.Unlock()
		_, _ = b.store.Pulses.Exec(ctx, "SELECT pg_notify($1, $2 || ' ' || topic) FROM unnest($3::text[]) topic", busChannel, b.id, topics)
	}
}

func (b *Bus) listen(ctx context.Context) error {
	conn, err := pgx.ConnectConfig(ctx, b.store.Reads.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, "LISTEN "+busChannel); err != nil {
		return err
	}
	for {
		note, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		if sender, topic, _ := strings.Cut(note.Payload, " "); sender != b.id {
			b.mu.Lock()
			b.wake(Topic(topic))
			b.mu.Unlock()
		}
	}
}
