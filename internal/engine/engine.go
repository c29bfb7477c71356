// Package engine holds Cadence's transactions: entering a stage, holding a task, and minting,
// admitting and ending a lease. Each takes its space's lock and does all that follows from it. It
// asks package rules what to do, and reaches Temporal only through the outbox.
package engine

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"cadence/db"
	"cadence/internal/gitmirror"
	"cadence/internal/keyring"
)

// Config holds the instance's settings.
type Config struct {
	HeartbeatTimeout time.Duration
	ClaimTimeout     time.Duration
	AbandonedAfter   time.Duration
	// SentinelInterval is how soon a task whose evaluation failed is tried again.
	SentinelInterval time.Duration
	// MaxMillicpus is the instance's ceiling, or nil.
	MaxMillicpus *int64
	// DefaultImage runs a container pool's version that names no image.
	DefaultImage string
	PublicURL    string
	Keys         *keyring.Ring
	Mirrors      *gitmirror.Cache
	Log          *slog.Logger
	Clock        func() time.Time
}

// Engine runs transactions. It keeps nothing in memory that another replica would need.
type Engine struct {
	Config
	Store     *db.Store
	Bus       *db.Bus
	InstallID string

	leaseKey []byte
	// Workers make most of all calls, so these statements are each made for many at once.
	leases  *db.Batcher[int64, []db.Lease]
	beats   *db.Batcher[beat, []db.LeasePulsesRecordRow]
	beaters beaters
	// counters holds a counter for each external pool's id.
	counters sync.Map
	// spaces holds a *spaceState for each space's id.
	spaces   sync.Map
	draining context.Context
	drain    context.CancelFunc
}

// New makes an engine over a migrated database.
func New(ctx context.Context, store *db.Store, config Config) (*Engine, error) {
	instance, err := store.Reader().InstanceGet(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the instance: %w", err)
	}
	e := &Engine{
		Config: config, Store: store, Bus: db.NewBus(store),
		InstallID: instance.InstallID, leaseKey: []byte(instance.LeaseKey),
	}
	// A connection that hangs holds up every heartbeat, which must not last long enough to lose a lease.
	patience := max(config.HeartbeatTimeout/4, 2*time.Second)
	e.leases, e.beats = db.NewBatcher(patience, e.readLeases), db.NewBatcher(patience, e.recordBeats)
	e.draining, e.drain = context.WithCancel(context.Background())
	return e, nil
}

// Drain ends every long poll, so that the server can stop without waiting for them.
func (e *Engine) Drain() { e.drain() }

// Patience returns the context of a long poll, which ends after wait or when the server drains.
func (e *Engine) Patience(ctx context.Context, wait time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	stop := context.AfterFunc(e.draining, cancel)
	return ctx, func() { stop(); cancel() }
}

// Now returns the time as Postgres will store it.
func (e *Engine) Now() time.Time { return e.Clock().UTC().Truncate(time.Microsecond) }

// Reader returns queries that take no lock.
func (e *Engine) Reader() *db.Queries { return e.Store.Reader() }

// The topics that are not about one row.
const (
	// TopicOutbox wakes the relay.
	TopicOutbox db.Topic = "outbox"
	// TopicUrgentOutbox has the relay send at once, without gathering more.
	TopicUrgentOutbox db.Topic = "urgent"
	// TopicDue wakes whoever drains the work that transactions left over.
	TopicDue db.Topic = "due"
	// topicRoom says that vCPU was freed under a ceiling.
	topicRoom db.Topic = "room"
)

// SpaceTopic says that something in the space has changed.
func SpaceTopic(id int64) db.Topic { return db.Topic(fmt.Sprint("space:", id)) }

// LeaseTopic says that the lease has changed state or its log has grown.
func LeaseTopic(id int64) db.Topic { return db.Topic(fmt.Sprint("lease:", id)) }

func poolTopic(id int64) db.Topic { return db.Topic(fmt.Sprint("pool:", id)) }
