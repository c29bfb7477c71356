package db_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/db"
	"cadence/db/dbtest"
)

// ledger is a transaction whose waiting writes are due admissions. Those of space zero are refused.
type ledger struct {
	*db.Tx
	t     *testing.T
	store *db.Store
}

func newLedger(t *testing.T) ledger {
	store, err := db.Open(t.Context(), dbtest.New(t))
	require.NoError(t, err)
	t.Cleanup(store.Close)
	_, err = store.Reads.Exec(t.Context(), "ALTER TABLE due_admissions ADD CONSTRAINT not_zero CHECK (space_id <> 0)")
	require.NoError(t, err)
	tx, err := store.Begin(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { tx.Close(t.Context()) })
	return ledger{tx, t, store}
}

func (l ledger) add(n int64) error { return l.Later().DueAdmissionAdd(l.t.Context(), n) }

func (l ledger) read(from db.DBTX) (all []int64, err error) {
	err = from.QueryRow(l.t.Context(), "SELECT array_agg(space_id ORDER BY id) FROM due_admissions").Scan(&all)
	return all, err
}

func (l ledger) has(from db.DBTX, want ...int64) {
	l.t.Helper()
	got, err := l.read(from)
	require.NoError(l.t, err)
	assert.Equal(l.t, want, got)
}

func TestWaitingWritesAreSeenByTheNextReadAndCommitted(t *testing.T) {
	l := newLedger(t)
	require.NoError(t, errors.Join(l.add(1), l.add(2)))
	l.has(l.Tx, 1, 2)
	require.NoError(t, l.add(3))
	l.has(l.store.Reads)

	require.NoError(t, l.Commit(t.Context()))
	l.has(l.store.Reads, 1, 2, 3)
}

func TestNothingIsCommittedAfterAWaitingWriteIsLost(t *testing.T) {
	for name, spoil := range map[string]func(ledger){
		"it fails with the commit": func(l ledger) { _ = l.add(0) },
		"its failure is overlooked": func(l ledger) {
			_ = l.add(0)
			_, _ = l.read(l.Tx)
		},
		"it is never sent, since the next statement cannot be": func(l ledger) {
			_ = l.add(2)
			_, _ = l.Exec(l.t.Context(), "SELECT $1::bigint", true)
		},
		"it fails as a later attempt begins": func(l ledger) {
			_ = l.add(0)
			_, err := l.Attempt(l.t.Context(), func() error { return l.add(2) })
			assert.Error(l.t, err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLedger(t)
			require.NoError(t, l.add(1))
			l.has(l.Tx, 1)
			spoil(l)
			require.Error(t, l.Commit(t.Context()))
			l.has(l.store.Reads)
		})
	}
}

func TestAFailedAttemptUndoesOnlyItsOwnWrites(t *testing.T) {
	l := newLedger(t)
	attempt := func(do func() error) error {
		failure, err := l.Attempt(t.Context(), do)
		require.NoError(t, err)
		return failure
	}
	require.NoError(t, l.add(1))
	require.Error(t, attempt(func() error { return errors.Join(l.add(2), l.add(0)) }))
	require.NoError(t, l.add(3))
	require.Error(t, attempt(func() error { return errors.Join(l.add(4), errors.New("refused")) }))
	require.NoError(t, attempt(func() error {
		require.NoError(t, attempt(func() error { return nil }))
		require.Error(t, attempt(func() error { return l.add(0) }))
		return l.add(5)
	}))

	require.NoError(t, l.Commit(t.Context()))
	l.has(l.store.Reads, 1, 3, 5)
}
