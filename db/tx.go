package db

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Tx is a transaction that spares round trips, which cost more than most of our statements. A
// statement whose result nobody needs waits, and is sent ahead of the next one that somebody does
// wait for. Statements still run in the order given.
type Tx struct {
	conn    *pgxpool.Conn
	waiting pgx.Batch
	// save comes after all that is waiting.
	save *save
	// failure is that of a statement that had waited. It stands until that is rolled back, so that
	// no caller can overlook it and commit the rest.
	failure    error
	savepoints int
}

// Begin starts a transaction, which Close must end.
func (s *Store) Begin(ctx context.Context) (*Tx, error) { return begin(ctx, s.Writes, "BEGIN") }

func begin(ctx context.Context, pool *pgxpool.Pool, statement string) (*Tx, error) {
	conn, err := pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	delete(conn.Conn().PgConn().CustomData(), setupChanged)
	t := &Tx{conn: conn}
	t.waiting.Queue(statement)
	return t, nil
}

// Commit makes the transaction durable.
func (t *Tx) Commit(ctx context.Context) error {
	tag, err := t.Exec(ctx, "COMMIT")
	if err == nil && tag.String() != "COMMIT" {
		return pgx.ErrTxCommitRollback
	}
	return err
}

// Close undoes all that was not committed, and gives the connection back.
func (t *Tx) Close(ctx context.Context) {
	const idle = 'I'
	if t.conn.Conn().PgConn().TxStatus() != idle {
		// If this fails the pool drops the connection, which has the same effect.
		_, _ = t.conn.Exec(ctx, "ROLLBACK")
	}
	t.conn.Release()
}

// Attempt runs do in a savepoint, and undoes it if it fails. The second error is the
// transaction's own, after which it cannot go on.
func (t *Tx) Attempt(ctx context.Context, do func() error) (failure, err error) {
	t.savepoints++
	// With a name of its own, a savepoint that was never reached cannot be taken for an outer one.
	savepoint := fmt.Sprint("SAVEPOINT s", t.savepoints)
	// A save from before it may now be replaced, or run inside it, so a rollback brings that back.
	saveBefore := t.save
	t.waiting.Queue(savepoint)
	if failure = do(); failure == nil {
		t.queueSave()
		t.waiting.Queue("RELEASE " + savepoint)
		if t.waiting.Len() == 1 {
			return nil, nil
		}
		// What do left waiting has to fail inside the savepoint, if it is going to.
		if failure = t.flush(ctx); failure == nil {
			return nil, nil
		}
	}
	earlier := t.flush(ctx)
	t.waiting, t.save = pgx.Batch{}, saveBefore
	if _, err := t.conn.Exec(ctx, "ROLLBACK TO "+savepoint); err != nil {
		t.failure = cmp.Or(earlier, err)
		return failure, t.failure
	}
	t.failure = nil
	return failure, nil
}

// Later returns queries whose :exec statements wait. Their arguments must not change meanwhile, and
// their errors come from a later call, so they do not suit a write that may be refused.
func (t *Tx) Later() *Queries { return New(later{t}) }

type later struct{ *Tx }

func (l later) Exec(_ context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	l.queueSave()
	l.waiting.Queue(sql, args...)
	return pgconn.CommandTag{}, l.failure
}

// send sends what waits and then the statement, whose result is the next to be read.
func (t *Tx) send(ctx context.Context, sql string, args []any) (pgx.BatchResults, error) {
	if t.failure != nil {
		return nil, t.failure
	}
	t.queueSave()
	batch, waited := t.waiting, t.waiting.Len()
	t.waiting = pgx.Batch{}
	batch.Queue(sql, args...)
	results := t.conn.SendBatch(ctx, &batch)
	for range waited {
		if _, t.failure = results.Exec(); t.failure != nil {
			_ = results.Close()
			return nil, t.failure
		}
	}
	return results, nil
}

func (t *Tx) flush(ctx context.Context) error {
	if batch := t.waiting; t.failure == nil && batch.Len() > 0 {
		t.waiting = pgx.Batch{}
		t.failure = t.conn.SendBatch(ctx, &batch).Close()
	}
	return t.failure
}

// Exec implements DBTX.
func (t *Tx) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	results, err := t.send(ctx, sql, args)
	if err != nil {
		return pgconn.CommandTag{}, err
	}
	tag, err := results.Exec()
	return tag, cmp.Or(err, results.Close())
}

// Query implements DBTX.
func (t *Tx) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	results, err := t.send(ctx, sql, args)
	if err != nil {
		return nil, err
	}
	rows, err := results.Query()
	if err != nil {
		_ = results.Close()
		return nil, err
	}
	return lastRows{rows, results}, nil
}

// lastRows are a batch's last result, and end the batch as they are closed.
type lastRows struct {
	pgx.Rows
	batch pgx.BatchResults
}

func (r lastRows) Close() {
	r.Rows.Close()
	// Err has given the statement's error, and the next statement meets the connection's.
	_ = r.batch.Close()
}

// QueryRow implements DBTX.
func (t *Tx) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return scanFunc(func(dest ...any) error {
		results, err := t.send(ctx, sql, args)
		if err != nil {
			return err
		}
		return cmp.Or(results.QueryRow().Scan(dest...), results.Close())
	})
}

type scanFunc func(dest ...any) error

func (f scanFunc) Scan(dest ...any) error { return f(dest...) }
