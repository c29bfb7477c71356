// Package signin lets people into the web interface, by a one-time link or a password. Of a link
// and of a browser's token, only a hash is stored.
package signin

import (
	"context"
	"time"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
)

const (
	// Lifetime is how long a browser stays signed in.
	Lifetime    = 30 * 24 * time.Hour
	tokenPrefix = "cds_"
)

// begin signs a person in, and returns the token for their browser to keep.
func begin(ctx context.Context, tx *engine.Tx, userID int64) (string, error) {
	token, hash := engine.NewToken(tokenPrefix)
	return token, tx.DB.SignInCreate(ctx, db.SignInCreateParams{TokenHash: hash, UserID: userID, Now: tx.Now, ExpiresAt: tx.Now.Add(Lifetime)})
}

// Resume finds who is signed in with a browser's token.
func Resume(ctx context.Context, e *engine.Engine, token string) (engine.Caller, error) {
	user, err := e.Reader().SignInUser(ctx, engine.HashToken(token), e.Now())
	if db.IsNoRows(err) {
		return engine.Caller{}, op.Unauthorized("you are not signed in")
	}
	return engine.Caller{User: &user}, err
}

// End signs one browser out.
func End(ctx context.Context, e *engine.Engine, token string) error {
	return e.Reader().SignInDelete(ctx, engine.HashToken(token))
}
