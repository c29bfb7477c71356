package accounts

import (
	"cmp"
	"context"
	"slices"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

// CreateUser handles users_create.
func CreateUser(ctx context.Context, tx *engine.Tx, in op.UserCreate) (op.User, error) {
	user, err := tx.DB.UserCreate(ctx, db.UserCreateParams{Email: in.Email, Name: in.Name, InstanceAdmin: in.InstanceAdmin, CreatedAt: tx.Now})
	return userView(user), orEmailTaken(err, in.Email)
}

// Me handles users_me.
func Me(_ context.Context, tx *engine.Tx, _ struct{}) (op.User, error) {
	return userView(*tx.Caller.User), nil
}

// GetUser handles users_get.
func GetUser(ctx context.Context, tx *engine.Tx, in op.UserRef) (op.User, error) {
	user, err := findUser(ctx, tx, in.ID)
	return userView(user), err
}

// ListUsers handles users_list.
func ListUsers(ctx context.Context, tx *engine.Tx, in op.Page) (op.List[op.User], error) {
	return paging.List(in, func(w paging.Window) ([]db.User, error) {
		return tx.DB.UsersList(ctx, w.After, w.Rows())
	}, func(user db.User) (int64, op.User) { return user.ID, userView(user) })
}

// UpdateUser handles users_update.
func UpdateUser(ctx context.Context, tx *engine.Tx, in op.UserUpdate) (op.User, error) {
	return changeUser(ctx, tx, in.ID, func(user *db.User) {
		op.Apply(&user.Email, in.Email)
		op.Apply(&user.Name, in.Name)
		op.Apply(&user.InstanceAdmin, in.InstanceAdmin)
	})
}

// DeactivateUser handles users_deactivate.
func DeactivateUser(ctx context.Context, tx *engine.Tx, in op.UserRef) (op.User, error) {
	user, err := changeUser(ctx, tx, in.ID, func(user *db.User) { user.DeactivatedAt = cmp.Or(user.DeactivatedAt, &tx.Now) })
	if err != nil {
		return user, err
	}
	// A token that leaked must not come back to life with its owner.
	return user, tx.DB.APITokensDeleteOf(ctx, user.ID)
}

// ReactivateUser handles users_reactivate.
func ReactivateUser(ctx context.Context, tx *engine.Tx, in op.UserRef) (op.User, error) {
	return changeUser(ctx, tx, in.ID, func(user *db.User) { user.DeactivatedAt = nil })
}

// changeUser edits a user, unless that would leave the instance with no active admin.
func changeUser(ctx context.Context, tx *engine.Tx, ref op.Ref, edit func(*db.User)) (op.User, error) {
	adminIDs, err := tx.DB.UsersLockActiveAdmins(ctx)
	if err != nil {
		return op.User{}, err
	}
	user, err := findUser(ctx, tx, ref)
	if err != nil {
		return op.User{}, err
	}
	edit(&user)
	if slices.Equal(adminIDs, []int64{user.ID}) && (!user.InstanceAdmin || user.DeactivatedAt != nil) {
		return op.User{}, op.Conflict("last_instance_admin", "%s is the only active instance admin; make another one first", user.Email)
	}
	err = tx.DB.UserSave(ctx, db.UserSaveParams{
		ID: user.ID, Email: user.Email, Name: user.Name, InstanceAdmin: user.InstanceAdmin, DeactivatedAt: user.DeactivatedAt,
	})
	return userView(user), orEmailTaken(err, user.Email)
}

func findUser(ctx context.Context, tx *engine.Tx, ref op.Ref) (user db.User, err error) {
	if ref.ID() != 0 {
		user, err = tx.DB.UserGet(ctx, ref.ID())
	} else {
		user, err = tx.DB.UserGetByEmail(ctx, string(ref))
	}
	return user, engine.OrNotFound(err, "user", ref)
}

func orEmailTaken(err error, email string) error {
	if db.Violates(err, "users_email_unique") {
		return op.Conflict(codeAlreadyExists, "there is already a user with the email %s", email)
	}
	return err
}

func userView(u db.User) op.User {
	return op.User{ID: u.ID, Email: u.Email, Name: u.Name, InstanceAdmin: u.InstanceAdmin, CreatedAt: u.CreatedAt, DeactivatedAt: u.DeactivatedAt}
}
