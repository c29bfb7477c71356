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

// ensureAdmin returns the first instance admin, making one on the first start. It writes a new
// API token of theirs to tokenFile then, and whenever the file is missing, which is the way back
// in for an operator who is locked out.
func ensureAdmin(ctx context.Context, e *engine.Engine, tokenFile string) (admin db.User, err error) {
	var token string
	err = e.Write(ctx, engine.Call{}, func(tx *engine.Tx) error {
		if err := tx.DB.FirstAdminLock(ctx); err != nil {
			return err
		}
		admin, err = tx.DB.FirstAdminGet(ctx)
		if db.IsNoRows(err) {
			admin, err = tx.DB.UserCreate(ctx, db.UserCreateParams{Email: "admin@localhost", Name: "Admin", InstanceAdmin: true, CreatedAt: tx.Now})
		} else if _, missing := os.Stat(tokenFile); !errors.Is(missing, fs.ErrNotExist) {
			return errors.Join(err, missing)
		}
		if err != nil {
			return err
		}
		var hash []byte
		token, hash = engine.NewToken(engine.UserTokenPrefix)
		_, err = tx.DB.APITokenCreate(ctx, db.APITokenCreateParams{Name: "admin-token", TokenHash: hash, UserID: &admin.ID, CreatedAt: tx.Now})
		return err
	})
	if err != nil || token == "" {
		return admin, err
	}
	if err := os.WriteFile(tokenFile+".new", []byte(token+"\n"), 0o600); err != nil {
		return admin, err
	}
	return admin, os.Rename(tokenFile+".new", tokenFile)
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
