package db

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// snapshot is a read-only transaction that a context carries. Its tx is nil once it has ended.
type snapshot struct{ tx *Tx }

type snapshotKey struct{}

func snapshotIn(ctx context.Context) *Tx {
	if held, ok := ctx.Value(snapshotKey{}).(*snapshot); ok {
		return held.tx
	}
	return nil
}

// Snapshot gives a context under which Reader sees the record as it was at one moment, until end is
// called. That holds a connection, so it must not span a wait, and it serves one goroutine. Inside
// another snapshot it is that one.
func (s *Store) Snapshot(ctx context.Context) (_ context.Context, end func(), err error) {
	if snapshotIn(ctx) != nil {
		return ctx, func() {}, nil
	}
	held := &snapshot{}
	held.tx, err = begin(ctx, s.Reads, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
	return context.WithValue(ctx, snapshotKey{}, held), func() {
		if held.tx != nil {
			held.tx.Close(ctx)
			held.tx = nil
		}
	}, err
}

// Reader returns queries that take no lock. Each stands alone, unless its context has a snapshot.
func (s *Store) Reader() *Queries { return New(reader{s.Reads}) }

type reader struct{ pool *pgxpool.Pool }

func (r reader) in(ctx context.Context) DBTX {
	if tx := snapshotIn(ctx); tx != nil {
		return tx
	}
	return r.pool
}

func (r reader) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	return r.in(ctx).Exec(ctx, sql, args...)
}

func (r reader) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	return r.in(ctx).Query(ctx, sql, args...)
}

func (r reader) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return r.in(ctx).QueryRow(ctx, sql, args...)
}

// Replanned returns queries that are planned afresh for each call's values. A query with optional
// filters needs that to reach the right index. It has no effect under a lock.
func (q *Queries) Replanned() *Queries {
	if unlocked, ok := q.db.(reader); ok {
		return New(replanned{unlocked})
	}
	return q
}

type replanned struct{ reader }

func (r replanned) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	args = append([]any{pgx.QueryExecModeCacheDescribe}, args...)
	tx := snapshotIn(ctx)
	if tx == nil {
		return r.pool.Query(ctx, sql, args...)
	}
	// A statement in a batch has no mode of its own.
	if err := tx.flush(ctx); err != nil {
		return nil, err
	}
	return tx.conn.Query(ctx, sql, args...)
}
