package signin

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
)

const (
	// LinkPath is where a link leads; its token follows.
	LinkPath = "/sign-in/"

	linkPrefix         = "cdi_"
	linkLifetime       = 15 * time.Minute
	invitationLifetime = 7 * 24 * time.Hour
)

var errDeadLink = op.Refuse(http.StatusGone, "link_expired", "this link has expired or has been used")

// Link makes a short-lived link that signs the user in once, for the server to print as it starts.
func Link(ctx context.Context, e *engine.Engine, userID int64) (string, error) {
	link, err := mintLink(ctx, e.Open(engine.Call{}), userID, linkLifetime)
	return link.URL, err
}

// CreateLink handles sign_in_links_create.
func CreateLink(ctx context.Context, tx *engine.Tx, in op.SignInLinkCreate) (op.SignInLink, error) {
	me := tx.Caller.User
	userID := cmp.Or(in.UserID, me.ID)
	if !me.InstanceAdmin && (userID != me.ID || in.ForgetPassword) {
		return op.SignInLink{}, op.Forbidden("only an instance admin can make a link for someone else, or remove a password")
	}
	if in.ForgetPassword {
		if err := tx.DB.PasswordDelete(ctx, userID); err != nil {
			return op.SignInLink{}, err
		}
		if err := tx.DB.SignInsDeleteOfUser(ctx, userID); err != nil {
			return op.SignInLink{}, err
		}
	}
	return mintLink(ctx, tx, userID, linkLifetime)
}

// Invite handles invitations_create.
func Invite(ctx context.Context, tx *engine.Tx, in op.Invitation) (op.SignInLink, error) {
	user, err := tx.DB.UserGetByEmail(ctx, in.Email)
	if db.IsNoRows(err) {
		user, err = tx.DB.UserCreate(ctx, db.UserCreateParams{Email: in.Email, Name: in.Name, CreatedAt: tx.Now})
	}
	if db.Violates(err, "users_email_unique") {
		err = op.Conflict("email_taken", "%s was added a moment ago; invite them again", in.Email)
	}
	if err != nil {
		return op.SignInLink{}, err
	}
	return mintLink(ctx, tx, user.ID, invitationLifetime)
}

func mintLink(ctx context.Context, tx *engine.Tx, userID int64, lifetime time.Duration) (op.SignInLink, error) {
	user, err := tx.DB.UserGet(ctx, userID)
	if err != nil {
		return op.SignInLink{}, engine.OrNotFound(err, "user", op.ID(userID))
	}
	if user.DeactivatedAt != nil {
		return op.SignInLink{}, op.Conflict("user_deactivated", "%s is deactivated and cannot sign in", user.Email)
	}
	token, hash := engine.NewToken(linkPrefix)
	link := op.SignInLink{UserID: userID, URL: strings.TrimSuffix(tx.Engine.PublicURL, "/") + LinkPath + token, ExpiresAt: tx.Now.Add(lifetime)}
	return link, tx.DB.SignInLinkCreate(ctx, db.SignInLinkCreateParams{TokenHash: hash, UserID: userID, Now: tx.Now, ExpiresAt: link.ExpiresAt})
}

// LinkHolder says whom a link would sign in, without using it up.
func LinkHolder(ctx context.Context, e *engine.Engine, link string) (engine.Caller, error) {
	user, err := e.Reader().SignInLinkUser(ctx, engine.HashToken(link), e.Now())
	if db.IsNoRows(err) {
		return engine.Caller{}, errDeadLink
	}
	return engine.Caller{User: &user}, err
}

// WithLink uses a link up, and returns a browser's token.
func WithLink(ctx context.Context, e *engine.Engine, link string) (token string, err error) {
	err = e.Write(ctx, engine.Call{}, func(tx *engine.Tx) error {
		userID, err := tx.DB.SignInLinkUse(ctx, engine.HashToken(link), tx.Now)
		if db.IsNoRows(err) {
			return errDeadLink
		}
		if err == nil {
			token, err = begin(ctx, tx, userID)
		}
		return err
	})
	return token, err
}
