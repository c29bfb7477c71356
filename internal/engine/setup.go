package engine

import (
	"sync"
)

// setup holds what has been read of one revision of a space's setup: its workflows, stages, rules,
// WIP constraints, pools, versions and webhooks. Transactions share it, so nothing that a value
// in it points to may be changed.
type setup struct {
	revision string
	// changes is how many of its own the transaction had made, if this is that transaction's alone.
	changes int
	values  sync.Map
}

// currentSetup gives the space's shared setup, unless the transaction has changed it.
func (tx *Tx) currentSetup() *setup {
	var changes int
	if tx.conn != nil {
		changes = tx.conn.SetupChanges()
	}
	revision := tx.Space.SetupRevision
	if tx.setup != nil && tx.setup.revision == revision && tx.setup.changes == changes {
		return tx.setup
	}
	tx.setup = &setup{revision: revision, changes: changes}
	if changes == 0 && revision != "" {
		tx.setup = tx.Engine.spaceState(tx.Space.ID).share(tx.setup)
	}
	return tx.setup
}

// ofSetup reads a part of the space's setup, once for each revision. The type of the result and
// the key together say which part it is.
func (tx *Tx) ofSetup[K comparable, T any](key K, read func() (T, error)) (T, error) {
	type part struct{ key K }
	values := &tx.currentSetup().values
	if known, ok := values.Load(part{key}); ok {
		return known.(T), nil
	}
	value, err := read()
	if err == nil {
		values.Store(part{key}, value)
	}
	return value, err
}
