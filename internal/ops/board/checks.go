package board

import (
	"context"
	"slices"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

// CreateCheck handles checks_create.
func CreateCheck(ctx context.Context, tx *engine.Tx, in op.CheckDefine) (op.Check, error) {
	poolIDs, err := setters(ctx, tx, in.PoolIDs, nil)
	if err != nil {
		return op.Check{}, err
	}
	check, err := tx.DB.CheckCreate(ctx, db.CheckCreateParams{
		SpaceID: tx.Space.ID, Code: in.Code, Name: in.Name, PeopleOnly: in.PeopleOnly, PoolIDs: poolIDs, CreatedAt: tx.Now,
	})
	if db.Violates(err, "checks_code_unique") {
		err = op.Conflict(codeAlreadyExists, "there is already a check with the code %s", in.Code)
	}
	return checkView(check), err
}

// GetCheck handles checks_get.
func GetCheck(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Check, error) {
	check, err := tx.Check(ctx, in.ID)
	return checkView(check), err
}

// ListChecks handles checks_list.
func ListChecks(ctx context.Context, tx *engine.Tx, in op.SpacePage) (op.List[op.Check], error) {
	return paging.List(in.Page, func(w paging.Window) ([]db.Check, error) {
		return tx.DB.ChecksList(ctx, db.ChecksListParams{SpaceID: tx.Space.ID, AfterID: w.After, MaxRows: w.Rows()})
	}, func(check db.Check) (int64, op.Check) { return check.ID, checkView(check) })
}

// UpdateCheck handles checks_update.
func UpdateCheck(ctx context.Context, tx *engine.Tx, in op.CheckUpdate) (op.Check, error) {
	check, err := tx.Check(ctx, in.ID)
	if err == nil && in.PoolIDs != nil {
		check.PoolIDs, err = setters(ctx, tx, *in.PoolIDs, check.PoolIDs)
	}
	if err != nil {
		return op.Check{}, err
	}
	op.Apply(&check.Name, in.Name)
	op.Apply(&check.PeopleOnly, in.PeopleOnly)
	return checkView(check), tx.DB.CheckSave(ctx, db.CheckSaveParams{ID: check.ID, Name: check.Name, PeopleOnly: check.PeopleOnly, PoolIDs: check.PoolIDs})
}

// DeleteCheck handles checks_delete.
func DeleteCheck(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Deleted, error) {
	check, err := tx.Check(ctx, in.ID)
	if err != nil {
		return op.Deleted{}, err
	}
	versionIDs, err := tx.DB.CheckClassifierVersionIDs(ctx, tx.Space.ID, check.Code)
	if err != nil {
		return op.Deleted{}, err
	}
	if len(versionIDs) > 0 {
		return op.Deleted{}, op.Conflict(codeInUse, "check %s cannot be deleted while classifier version %d sets it", check.Code, versionIDs[0])
	}
	return deleted(check.ID, "check "+check.Code, tx.DB.CheckDelete(ctx, check.ID))
}

// setters resolves the pools that may set a check. An id that it has already may be kept, even if
// that pool is gone.
func setters(ctx context.Context, tx *engine.Tx, refs []op.Ref, had []int64) ([]int64, error) {
	return idSet(refs, func(ref op.Ref) (int64, error) {
		if slices.Contains(had, ref.ID()) {
			return ref.ID(), nil
		}
		pool, err := tx.Pool(ctx, ref)
		return pool.ID, err
	})
}

func checkView(c db.Check) op.Check {
	return op.Check{ID: c.ID, Code: c.Code, Name: c.Name, PeopleOnly: c.PeopleOnly, PoolIDs: c.PoolIDs, CreatedAt: c.CreatedAt}
}
