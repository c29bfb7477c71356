package db

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Table names a table whose rows are saved whole, often several times in one transaction.
type Table int

// The tables that have such a query.
const (
	Tasks Table = iota
	Leases
)

// save is a statement that writes every column of one row.
type save struct {
	table Table
	id    int64
	sql   string
	args  []any
}

// Saving is Later for the query that saves a row whole. If the next statement is another save of
// that row, only it is sent.
func (t *Tx) Saving(table Table, id int64) *Queries { return New(saving{t, table, id}) }

type saving struct {
	*Tx
	table Table
	id    int64
}

func (s saving) Exec(_ context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	if s.save != nil && (s.save.table != s.table || s.save.id != s.id) {
		s.queueSave()
	}
	s.save = &save{s.table, s.id, sql, args}
	return pgconn.CommandTag{}, s.failure
}

func (t *Tx) queueSave() {
	if t.save != nil {
		t.waiting.Queue(t.save.sql, t.save.args...)
		t.save = nil
	}
}

// Beside returns queries for statements that neither read nor change the table. Those that give
// rows go ahead of a save to it, which the next save may then still replace.
func (t *Tx) Beside(table Table) *Queries { return New(beside{t, table}) }

type beside struct {
	*Tx
	table Table
}

func (b beside) setSaveAside() (restore func()) {
	aside := b.save
	if aside == nil || aside.table != b.table {
		return func() {}
	}
	b.save = nil
	return func() { b.save = aside }
}

func (b beside) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	defer b.setSaveAside()()
	return b.Tx.Query(ctx, sql, args...)
}

func (b beside) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return scanFunc(func(dest ...any) error {
		defer b.setSaveAside()()
		return b.Tx.QueryRow(ctx, sql, args...).Scan(dest...)
	})
}
