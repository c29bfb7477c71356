package accounts

import (
	"context"
	"strings"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

// CreateToken handles api_tokens_create.
func CreateToken(ctx context.Context, tx *engine.Tx, in op.APITokenCreate) (op.NewAPIToken, error) {
	owner, err := findOwner(ctx, tx, in.TokenOwner)
	if err != nil {
		return op.NewAPIToken{}, err
	}
	prefix := engine.UserTokenPrefix
	if owner.poolID != nil {
		prefix = engine.PoolTokenPrefix
	}
	secret, hash := engine.NewToken(prefix)
	token, err := tx.DB.APITokenCreate(ctx, db.APITokenCreateParams{
		Name: in.Name, TokenHash: hash, UserID: owner.userID, PoolID: owner.poolID, CreatedAt: tx.Now,
	})
	if db.ReferringTable(err) != "" {
		// This call holds no space's lock, so the pool can be deleted under it.
		err = op.NotFound("pool", in.PoolID)
	}
	return op.NewAPIToken{APIToken: tokenView(token), Token: secret}, err
}

// ListTokens handles api_tokens_list.
func ListTokens(ctx context.Context, tx *engine.Tx, in op.APITokenFilter) (op.List[op.APIToken], error) {
	return paging.List(in.Page, func(w paging.Window) ([]db.APIToken, error) {
		owner, err := findOwner(ctx, tx, in.TokenOwner)
		if err != nil {
			return nil, err
		}
		return tx.DB.APITokensList(ctx, db.APITokensListParams{UserID: owner.userID, PoolID: owner.poolID, AfterID: w.After, MaxRows: w.Rows()})
	}, func(token db.APIToken) (int64, op.APIToken) { return token.ID, tokenView(token) })
}

// DeleteToken handles api_tokens_delete.
func DeleteToken(ctx context.Context, tx *engine.Tx, in op.APITokenRef) (op.Deleted, error) {
	hidden := op.NotFound("API token", in.ID)
	owner, err := tx.DB.APITokenOwner(ctx, in.ID)
	switch caller := tx.Caller.User; {
	case db.IsNoRows(err):
		err = hidden
	case err != nil:
	case owner.SpaceID != nil:
		err = requireSpaceAdmin(ctx, tx, *owner.SpaceID, hidden)
	case *owner.UserID != caller.ID && !caller.InstanceAdmin:
		err = hidden
	}
	if err != nil {
		return op.Deleted{}, err
	}
	return op.Deleted{ID: in.ID, Deleted: true}, tx.DB.APITokenDelete(ctx, in.ID)
}

// tokenOwner is a user or a pool.
type tokenOwner struct{ userID, poolID *int64 }

// findOwner returns whose tokens a call is about, if the caller may manage them.
func findOwner(ctx context.Context, tx *engine.Tx, in op.TokenOwner) (tokenOwner, error) {
	switch caller := tx.Caller.User; {
	case in.PoolID != "" && in.UserID != "":
		return tokenOwner{}, op.Invalid("pool_id", "a token is a user's or a pool's: give user_id or pool_id, not both")
	case in.PoolID != "":
		pool, err := findPool(ctx, tx, in.SpaceKey, in.PoolID)
		return tokenOwner{poolID: &pool.ID}, err
	case in.UserID == "", in.UserID.ID() == caller.ID, strings.EqualFold(string(in.UserID), caller.Email):
		return tokenOwner{userID: &caller.ID}, nil
	case !caller.InstanceAdmin:
		return tokenOwner{}, op.Forbidden("only an instance admin can manage another user's tokens")
	default:
		user, err := findUser(ctx, tx, in.UserID)
		return tokenOwner{userID: &user.ID}, err
	}
}

func findPool(ctx context.Context, tx *engine.Tx, spaceKey string, ref op.Ref) (db.Pool, error) {
	if spaceKey == "" {
		return db.Pool{}, op.Invalid("space_key", "space_key is required with pool_id")
	}
	space, err := tx.DB.SpaceGetByKey(ctx, spaceKey)
	if err != nil {
		return db.Pool{}, engine.OrNotFound(err, "space", spaceKey)
	}
	if err := requireSpaceAdmin(ctx, tx, space.ID, op.NotFound("space", spaceKey)); err != nil {
		return db.Pool{}, err
	}
	pool, err := tx.DB.PoolFind(ctx, db.PoolFindParams{SpaceID: space.ID, ID: ref.ID(), Name: string(ref)})
	return pool, engine.OrNotFound(err, "pool", ref)
}

// requireSpaceAdmin answers hidden to a caller who has no role in the space.
func requireSpaceAdmin(ctx context.Context, tx *engine.Tx, spaceID int64, hidden *op.Error) error {
	if tx.Caller.User.InstanceAdmin {
		return nil
	}
	role, err := tx.DB.MemberRole(ctx, spaceID, tx.Caller.User.ID)
	if db.IsNoRows(err) {
		return hidden
	}
	if err == nil && role != op.RoleAdmin {
		return op.Forbidden("only an admin of its space can manage a pool's tokens")
	}
	return err
}

func tokenView(t db.APIToken) op.APIToken {
	return op.APIToken{ID: t.ID, Name: t.Name, UserID: t.UserID, PoolID: t.PoolID, CreatedAt: t.CreatedAt}
}
