package engine

import (
	"context"

	"cadence/api/op"
	"cadence/db"
)

// AddDependency makes a task wait for a blocker. Adding the same one again changes nothing.
func (tx *Tx) AddDependency(ctx context.Context, task, blocker *db.Task, until op.Until, fromStageID *int64) (db.Dependency, error) {
	circular, err := tx.DB.DependencyPathExists(ctx, task.ID, blocker.ID)
	if err != nil {
		return db.Dependency{}, err
	}
	if circular {
		return db.Dependency{}, op.Invalid("blocker_id", "that blocker_id would make a cycle: %s would wait for itself", task.Key)
	}
	dependency, err := tx.DB.DependencyCreate(ctx, db.DependencyCreateParams{
		TaskID: task.ID, BlockerID: blocker.ID, Until: until, FromStageID: fromStageID,
	})
	if db.IsNoRows(err) {
		return dependency, op.Conflict("already_exists", "%s already depends on %s in another way; delete that dependency first", task.Key, blocker.Key)
	}
	tx.Note(task.ID, op.DependencyAdded, op.EntryData{Summary: "waits until " + blocker.Key + " is " + string(until), BlockerID: blocker.ID})
	tx.Follow(task.ID)
	return dependency, err
}

// RemoveDependency ends a task's wait for a blocker.
func (tx *Tx) RemoveDependency(ctx context.Context, id int64, task, blocker *db.Task) error {
	tx.Note(task.ID, op.DependencyRemoved, op.EntryData{Summary: "no longer waits for " + blocker.Key, BlockerID: blocker.ID})
	tx.Follow(task.ID)
	return tx.DB.DependencyDelete(ctx, id)
}
