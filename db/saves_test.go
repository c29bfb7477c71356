package db_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"cadence/db"
)

// save stands for the save of a task's row. The ledger shows which saves were sent.
func (l ledger) save(taskID, n int64) {
	require.NoError(l.t, l.Saving(db.Tasks, taskID).DueAdmissionAdd(l.t.Context(), n))
}

func (l ledger) readBeside(table db.Table) {
	_, err := l.Beside(table).InstanceGet(l.t.Context())
	require.NoError(l.t, err)
	_, err = l.Beside(table).LeasesGet(l.t.Context(), nil)
	require.NoError(l.t, err)
}

func TestASaveIsReplacedOnlyIfNothingCouldHaveSeenIt(t *testing.T) {
	for name, test := range map[string]struct {
		between func(ledger)
		sent    []int64
	}{
		"nothing":                  {func(ledger) {}, []int64{9}},
		"a read beside its table":  {func(l ledger) { l.readBeside(db.Tasks) }, []int64{9}},
		"a read beside another":    {func(l ledger) { l.readBeside(db.Leases) }, []int64{1, 9}},
		"any other read":           {func(l ledger) { l.has(l.Tx, 1) }, []int64{1, 9}},
		"a write that waits":       {func(l ledger) { _ = l.add(2) }, []int64{1, 2, 9}},
		"a save of a separate row": {func(l ledger) { l.save(8, 2) }, []int64{1, 2, 9}},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLedger(t)
			l.save(7, 1)
			test.between(l)
			l.save(7, 9)
			require.NoError(t, l.Commit(t.Context()))
			l.has(l.store.Reads, test.sent...)
		})
	}
}

func TestASaveFromBeforeAFailedAttemptStands(t *testing.T) {
	for name, inside := range map[string]func(ledger) error{
		"replaced there":          func(l ledger) error { l.save(7, 2); return errors.New("refused") },
		"sent there":              func(l ledger) error { l.has(l.Tx, 1); return errors.New("refused") },
		"replaced by a wrong one": func(l ledger) error { l.save(7, 0); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			l := newLedger(t)
			l.save(7, 1)
			failure, err := l.Attempt(t.Context(), func() error { return inside(l) })
			require.NoError(t, err)
			require.Error(t, failure)
			require.NoError(t, l.Commit(t.Context()))
			l.has(l.store.Reads, 1)
		})
	}
}
