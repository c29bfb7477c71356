package secrets

import (
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

// CreateCredential handles credentials_create.
func CreateCredential(ctx context.Context, tx *engine.Tx, in op.CredentialCreate) (op.Credential, error) {
	if op.Ref(in.Name).ID() != 0 {
		return op.Credential{}, op.Invalid("name", "name must not be a number, which would be taken for an id")
	}
	who, err := newAudience(ctx, tx, in.SharingChange)
	if err != nil {
		return op.Credential{}, err
	}
	row, err := tx.DB.CredentialCreate(ctx, db.CredentialCreateParams{
		SpaceID: op.Optional(tx.Space.ID), Name: in.Name, Description: op.Optional(in.Description), Now: tx.Now,
		Sealed: tx.Engine.Keys.Seal(engine.SealedCredential, []byte(in.Value)), OnlySpaces: who.onlySpaces, AllowExternal: who.allowExternal,
	})
	if db.Violates(err, "credentials_live_name_unique") {
		return op.Credential{}, op.Conflict("name_taken", "there is already a live credential %q; replace its value with credentials_update", in.Name)
	}
	if err != nil {
		return op.Credential{}, err
	}
	return credentialView(ctx, tx, row)
}

// ListCredentials handles credentials_list.
func ListCredentials(ctx context.Context, tx *engine.Tx, in op.OwnerPage) (op.List[op.Credential], error) {
	return paging.List(in.Page, func(w paging.Window) ([]op.Credential, error) {
		rows, err := tx.DB.CredentialsList(ctx, db.CredentialsListParams{SpaceID: tx.Space.ID, AfterID: w.After, MaxRows: w.Rows()})
		if err != nil {
			return nil, err
		}
		return viewEach(ctx, tx, rows, credentialView)
	}, func(c op.Credential) (int64, op.Credential) { return c.ID, c })
}

// GetCredential handles credentials_get.
func GetCredential(ctx context.Context, tx *engine.Tx, in op.Owned) (op.Credential, error) {
	row, err := findCredential(ctx, tx, in.ID)
	if err != nil {
		return op.Credential{}, err
	}
	return credentialView(ctx, tx, row)
}

// UpdateCredential handles credentials_update.
func UpdateCredential(ctx context.Context, tx *engine.Tx, in op.CredentialUpdate) (op.Credential, error) {
	return changeCredential(ctx, tx, in.ID, func(row *db.Credential) error {
		if row.RevokedAt != nil {
			return op.Conflict("revoked", "credential %q is revoked; create a new one of that name", row.Name)
		}
		if in.Value != nil {
			row.Sealed = tx.Engine.Keys.Seal(engine.SealedCredential, []byte(*in.Value))
		}
		in.Description.Apply(&row.Description)
		who, err := audience{row.OnlySpaces, row.AllowExternal}.with(ctx, tx, in.SharingChange)
		row.OnlySpaces, row.AllowExternal, row.UpdatedAt = who.onlySpaces, who.allowExternal, tx.Now
		return err
	})
}

// RevokeCredential handles credentials_revoke.
func RevokeCredential(ctx context.Context, tx *engine.Tx, in op.Owned) (op.Credential, error) {
	return changeCredential(ctx, tx, in.ID, func(row *db.Credential) error {
		if row.RevokedAt == nil {
			row.Sealed, row.RevokedAt, row.UpdatedAt = nil, &tx.Now, tx.Now
		}
		return tx.DropSpentSecrets(ctx)
	})
}

func findCredential(ctx context.Context, tx *engine.Tx, ref op.Ref) (db.Credential, error) {
	row, err := tx.DB.CredentialFind(ctx, db.CredentialFindParams{SpaceID: tx.Space.ID, ID: ref.ID(), Name: string(ref)})
	return row, engine.OrNotFound(err, string(op.NounCredential), ref)
}

// changeCredential locks the row, because no space's lock covers one of the instance's.
func changeCredential(ctx context.Context, tx *engine.Tx, ref op.Ref, edit func(*db.Credential) error) (op.Credential, error) {
	row, err := findCredential(ctx, tx, ref)
	if err == nil {
		row, err = tx.DB.CredentialLock(ctx, row.ID)
	}
	if err != nil {
		return op.Credential{}, err
	}
	if err := edit(&row); err != nil {
		return op.Credential{}, err
	}
	err = tx.DB.CredentialSave(ctx, db.CredentialSaveParams{
		ID: row.ID, Description: row.Description, Sealed: row.Sealed, OnlySpaces: row.OnlySpaces, AllowExternal: row.AllowExternal,
		UpdatedAt: row.UpdatedAt, RevokedAt: row.RevokedAt,
	})
	if err != nil {
		return op.Credential{}, err
	}
	return credentialView(ctx, tx, row)
}

func credentialView(ctx context.Context, tx *engine.Tx, row db.Credential) (op.Credential, error) {
	_, unreadable := tx.Engine.Keys.Open(engine.SealedCredential, row.Sealed)
	sharing, err := audience{row.OnlySpaces, row.AllowExternal}.view(ctx, tx, row.SpaceID)
	return op.Credential{
		ID: row.ID, Name: row.Name, Sharing: sharing, Description: row.Description, Live: row.RevokedAt == nil, Readable: unreadable == nil,
		CreatedAt: row.CreatedAt, UpdatedAt: row.UpdatedAt, RevokedAt: row.RevokedAt,
	}, err
}
