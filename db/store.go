// Package db is Cadence's record in PostgreSQL: the migrations, the generated queries, the
// connection pools, and the bus that wakes waiters after a commit.
package db

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
)

const connectTimeout = 3 * time.Second

// Store holds the connections. They are pooled by use, so that callers queueing for a space's lock
// can starve neither reads nor heartbeats.
type Store struct {
	// Writes runs transactions.
	Writes *pgxpool.Pool
	// Reads runs statements that take no lock.
	Reads *pgxpool.Pool
	// Pulses serves heartbeats. Its commits are not flushed: a beat lost in a crash falls within
	// the grace that follows every outage.
	Pulses *pgxpool.Pool
	// Watcher notices, while it is run, a database that hangs.
	Watcher *Watcher
}

// Open prepares the pools, which connect when first used.
func Open(ctx context.Context, url string) (*Store, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("read the database URL: %w", err)
	}
	// A database that has vanished from the network closes no connection, and answers no ping.
	config.ConnConfig.ConnectTimeout, config.PingTimeout = connectTimeout, connectTimeout
	// Compiling a query takes longer than running any of ours.
	config.ConnConfig.RuntimeParams["jit"] = "off"
	// No transaction waits on anything but the database. One that does belongs to a server that has
	// frozen or been cut off, and would keep its space locked against the other replicas.
	config.ConnConfig.RuntimeParams["idle_in_transaction_session_timeout"] = "1min"
	config.ConnConfig.OnNotice = countSetupChanges
	config.AfterConnect = func(_ context.Context, conn *pgx.Conn) error {
		conn.TypeMap().RegisterType(&pgtype.Type{
			Name: "timestamptz", OID: pgtype.TimestamptzOID, Codec: &pgtype.TimestamptzCodec{ScanLocation: time.UTC},
		})
		return nil
	}
	watcher := watch(&config.ConnConfig.Config)
	open := func(size int32) (*pgxpool.Pool, error) {
		sized := config.Copy()
		sized.MaxConns = size
		return pgxpool.NewWithConfig(ctx, sized)
	}
	reads, readsErr := open(8)
	// Transactions reach rows by index whatever the values, and planning them afresh costs more than
	// running them. A kept plan must then never be one that reads a whole table.
	config.ConnConfig.RuntimeParams["plan_cache_mode"] = "force_generic_plan"
	for _, method := range []string{"enable_seqscan", "enable_hashjoin", "enable_mergejoin"} {
		config.ConnConfig.RuntimeParams[method] = "off"
	}
	writes, writesErr := open(8)
	config.ConnConfig.RuntimeParams["synchronous_commit"] = "off"
	pulses, pulsesErr := open(4)
	return &Store{Writes: writes, Reads: reads, Pulses: pulses, Watcher: watcher}, errors.Join(writesErr, readsErr, pulsesErr)
}

// Close closes every connection.
func (s *Store) Close() {
	s.Writes.Close()
	s.Reads.Close()
	s.Pulses.Close()
}
