// Package accounts handles the operations on spaces, users, members and API tokens.
package accounts

import (
	"cmp"
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
	"cadence/internal/rules"
)

const (
	defaultMaxUnattendedDispatches = 50
	codeAlreadyExists              = "already_exists"
)

// CreateSpace handles spaces_create.
func CreateSpace(ctx context.Context, tx *engine.Tx, in op.SpaceCreate) (op.Space, error) {
	space, err := tx.DB.SpaceCreate(ctx, db.SpaceCreateParams{
		Key: in.Key, Name: in.Name, MaxMillicpus: millicpus(in.MaxVCPUs), DefaultMaxLifetimeSeconds: in.DefaultMaxLifetimeSeconds,
		MaxUnattendedDispatches: cmp.Or(in.MaxUnattendedDispatches, defaultMaxUnattendedDispatches), CreatedAt: tx.Now,
		TaskBudgetMicroUSD: rules.LimitFromUSD(in.TaskBudgetUSD), DailyBudgetMicroUSD: rules.LimitFromUSD(in.DailyBudgetUSD),
	})
	if db.Violates(err, "spaces_key_unique") {
		err = op.Conflict(codeAlreadyExists, "there is already a space with the key %s", in.Key)
	}
	return spaceView(space, op.RoleAdmin), err
}

// GetSpace handles spaces_get.
func GetSpace(_ context.Context, tx *engine.Tx, _ op.InSpace) (op.Space, error) {
	return spaceView(tx.Space, tx.Role), nil
}

// ListSpaces handles spaces_list.
func ListSpaces(ctx context.Context, tx *engine.Tx, in op.Page) (op.List[op.Space], error) {
	return paging.List(in, func(w paging.Window) ([]db.SpacesOfUserRow, error) {
		return tx.DB.SpacesOfUser(ctx, db.SpacesOfUserParams{UserID: tx.Caller.User.ID, AfterID: w.After, MaxRows: w.Rows()})
	}, func(row db.SpacesOfUserRow) (int64, op.Space) {
		return row.Space.ID, spaceView(row.Space, op.Role(row.Role))
	})
}

// UpdateSpace handles spaces_update.
func UpdateSpace(ctx context.Context, tx *engine.Tx, in op.SpaceUpdate) (op.Space, error) {
	space := tx.Space
	op.Apply(&space.Name, in.Name)
	op.Apply(&space.MaxUnattendedDispatches, in.MaxUnattendedDispatches)
	in.DefaultMaxLifetimeSeconds.Apply(&space.DefaultMaxLifetimeSeconds)
	if in.TaskBudgetUSD.Given {
		space.TaskBudgetMicroUSD = rules.LimitFromUSD(in.TaskBudgetUSD.Value)
	}
	if in.DailyBudgetUSD.Given {
		space.DailyBudgetMicroUSD = rules.LimitFromUSD(in.DailyBudgetUSD.Value)
	}
	if in.MaxVCPUs.Given {
		space.MaxMillicpus = millicpus(in.MaxVCPUs.Value)
	}
	return saveSpace(ctx, tx, space)
}

// ArchiveSpace handles spaces_archive.
func ArchiveSpace(ctx context.Context, tx *engine.Tx, _ op.InSpace) (op.Space, error) {
	space := tx.Space
	space.ArchivedAt = cmp.Or(space.ArchivedAt, &tx.Now)
	return saveSpace(ctx, tx, space)
}

// UnarchiveSpace handles spaces_unarchive.
func UnarchiveSpace(ctx context.Context, tx *engine.Tx, _ op.InSpace) (op.Space, error) {
	space := tx.Space
	if space.ArchivedAt == nil {
		return spaceView(space, tx.Role), nil
	}
	stageIDs, err := tx.DB.StageIDsWatched(ctx, space.ID, nil)
	if err != nil {
		return op.Space{}, err
	}
	if err := tx.StagesChanged(ctx, stageIDs...); err != nil {
		return op.Space{}, err
	}
	space.ArchivedAt = nil
	return saveSpace(ctx, tx, space)
}

func saveSpace(ctx context.Context, tx *engine.Tx, space db.Space) (op.Space, error) {
	err := tx.DB.SpaceSave(ctx, db.SpaceSaveParams{
		ID: space.ID, Name: space.Name, MaxMillicpus: space.MaxMillicpus, DefaultMaxLifetimeSeconds: space.DefaultMaxLifetimeSeconds,
		MaxUnattendedDispatches: space.MaxUnattendedDispatches, ArchivedAt: space.ArchivedAt,
		TaskBudgetMicroUSD: space.TaskBudgetMicroUSD, DailyBudgetMicroUSD: space.DailyBudgetMicroUSD,
	})
	if err != nil {
		return op.Space{}, err
	}
	return spaceView(space, tx.Role), tx.SpaceChanged(ctx, space)
}

func millicpus(vcpus *float64) *int64 {
	if vcpus == nil {
		return nil
	}
	return new(rules.Millicpus(*vcpus))
}

func spaceView(s db.Space, role op.Role) op.Space {
	view := op.Space{
		ID: s.ID, Key: s.Key, Name: s.Name, Role: role, DefaultMaxLifetimeSeconds: s.DefaultMaxLifetimeSeconds,
		MaxUnattendedDispatches: s.MaxUnattendedDispatches, CreatedAt: s.CreatedAt, ArchivedAt: s.ArchivedAt,
		TaskBudgetUSD: rules.LimitInUSD(s.TaskBudgetMicroUSD), DailyBudgetUSD: rules.LimitInUSD(s.DailyBudgetMicroUSD),
	}
	if s.MaxMillicpus != nil {
		view.MaxVCPUs = new(rules.VCPUs(*s.MaxMillicpus))
	}
	return view
}
