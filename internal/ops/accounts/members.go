package accounts

import (
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

// SetMember handles members_set.
func SetMember(ctx context.Context, tx *engine.Tx, in op.MemberSet) (op.Member, error) {
	user, err := findUser(ctx, tx, in.UserID)
	if err != nil {
		return op.Member{}, err
	}
	return memberView(user, in.Role), tx.DB.MemberSet(ctx, db.MemberSetParams{SpaceID: tx.Space.ID, UserID: user.ID, Role: in.Role})
}

// ListMembers handles members_list.
func ListMembers(ctx context.Context, tx *engine.Tx, in op.SpacePage) (op.List[op.Member], error) {
	return paging.List(in.Page, func(w paging.Window) ([]db.MembersListRow, error) {
		return tx.DB.MembersList(ctx, db.MembersListParams{SpaceID: tx.Space.ID, AfterID: w.After, MaxRows: w.Rows()})
	}, func(row db.MembersListRow) (int64, op.Member) { return row.User.ID, memberView(row.User, row.Role) })
}

// DeleteMember handles members_delete.
func DeleteMember(ctx context.Context, tx *engine.Tx, in op.MemberRef) (op.Deleted, error) {
	user, err := findUser(ctx, tx, in.UserID)
	if err != nil {
		return op.Deleted{}, err
	}
	removed, err := tx.DB.MemberDelete(ctx, tx.Space.ID, user.ID)
	if err == nil && removed == 0 {
		err = op.NotFound("member", in.UserID)
	}
	return op.Deleted{ID: user.ID, Deleted: true}, err
}

func memberView(u db.User, role op.Role) op.Member {
	return op.Member{UserID: u.ID, Email: u.Email, Name: u.Name, Role: role, Deactivated: u.DeactivatedAt != nil}
}
