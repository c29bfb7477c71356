package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/signin"
)

const sealedAdminToken = "admin token"

// ensureAdmin returns the first instance admin, making one on the first start, and writes a token of
// theirs to tokenFile if that is missing, which is the way back in for an operator who is locked out.
//
// The record keeps that token sealed, so that every replica writes the same one for as long as it
// works. If this server's keys cannot open it the error is errOtherKey, unless changeKey is set.
func ensureAdmin(ctx context.Context, e *engine.Engine, tokenFile string, changeKey bool) (admin db.User, err error) {
	_, err = os.Stat(tokenFile)
	write := errors.Is(err, fs.ErrNotExist)
	if err != nil && !write {
		return admin, err
	}
	var token string
	err = e.Write(ctx, engine.Call{}, func(tx *engine.Tx) error {
		if err := tx.DB.FirstAdminLock(ctx); err != nil {
			return err
		}
		if token, err = keptToken(ctx, tx, changeKey); err != nil {
			return err
		}
		if admin, err = tx.DB.FirstAdminGet(ctx); db.IsNoRows(err) {
			write = true
			admin, err = tx.DB.UserCreate(ctx, db.UserCreateParams{Email: "admin@localhost", Name: "Admin", InstanceAdmin: true, CreatedAt: tx.Now})
		}
		if err == nil && write {
			token, err = workingToken(ctx, tx, admin, token)
		}
		if err != nil {
			return err
		}
		// Even an empty token is sealed, since the next server is judged by whether it can open this.
		return tx.DB.FirstAdminTokenKeep(ctx, e.Keys.Seal(sealedAdminToken, []byte(token)))
	})
	if err != nil || !write {
		return admin, err
	}
	if err := os.WriteFile(tokenFile+".new", []byte(token+"\n"), 0o600); err != nil {
		return admin, err
	}
	return admin, os.Rename(tokenFile+".new", tokenFile)
}

// keptToken is empty if the record has none that this server can read.
func keptToken(ctx context.Context, tx *engine.Tx, changeKey bool) (string, error) {
	instance, err := tx.DB.InstanceGet(ctx)
	if err != nil || instance.AdminToken == nil {
		return "", err
	}
	token, err := tx.Engine.Keys.Open(sealedAdminToken, instance.AdminToken)
	if err != nil && !changeKey {
		return "", errOtherKey
	}
	return string(token), nil
}

// workingToken returns token if it is still the admin's, or else a new one.
func workingToken(ctx context.Context, tx *engine.Tx, admin db.User, token string) (string, error) {
	owner, err := tx.DB.APITokenUser(ctx, engine.HashToken(token))
	if err != nil && !db.IsNoRows(err) || owner.ID == admin.ID {
		return token, err
	}
	token, hash := engine.NewToken(engine.UserTokenPrefix)
	_, err = tx.DB.APITokenCreate(ctx, db.APITokenCreateParams{Name: "admin-token", TokenHash: hash, UserID: &admin.ID, CreatedAt: tx.Now})
	return token, err
}

// Welcome tells whoever started the server how to get in.
func (s *Server) Welcome(ctx context.Context, out io.Writer) error {
	link, err := signin.Link(ctx, s.engine, s.admin.ID)
	if err != nil {
		return fmt.Errorf("make a sign-in link: %w", err)
	}
	_, err = fmt.Fprintf(out, `Cadence is running at %[1]s

  Sign in (once, soon):  %[2]s
  Use the CLI:           %[3]s login %[1]s --token-file %[4]q

`, s.PublicURL, link, Sibling("cadence"), s.AdminTokenFile)
	return err
}
