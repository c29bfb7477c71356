package signin

import (
	"context"
	"math"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
)

const (
	minPasswordLength = 10
	// MaxGuesses wrong passwords for one address stop the next until GuessWindow has passed.
	MaxGuesses = 10
	// GuessWindow starts at the first wrong password.
	GuessWindow = 15 * time.Minute
)

var errWrongPassword = op.Unauthorized("the email address or the password is wrong")

// WithPassword checks a password, and returns a browser's token.
func WithPassword(ctx context.Context, e *engine.Engine, email, password string) (string, error) {
	if !utf8.ValidString(email) || strings.ContainsRune(email, 0) {
		return "", errWrongPassword
	}
	tx := e.Open(engine.Call{})
	user, err := tx.DB.UserGetByEmail(ctx, email)
	if err != nil && !db.IsNoRows(err) {
		return "", err
	}
	stored, err := storedHash(ctx, tx, user.ID)
	if err != nil {
		return "", err
	}
	if user.DeactivatedAt != nil {
		stored = ""
	}
	if err := guess(ctx, tx, email, password, stored, errWrongPassword); err != nil {
		return "", err
	}
	return begin(ctx, tx, user.ID)
}

// GetPassword handles passwords_get.
func GetPassword(ctx context.Context, tx *engine.Tx, _ struct{}) (op.PasswordState, error) {
	stored, err := storedHash(ctx, tx, tx.Caller.User.ID)
	return op.PasswordState{Set: stored != ""}, err
}

// SetPassword handles passwords_set.
func SetPassword(ctx context.Context, tx *engine.Tx, in op.PasswordSet) (op.PasswordState, error) {
	if utf8.RuneCountInString(in.Password) < minPasswordLength {
		return op.PasswordState{}, op.Invalid("password", "password must have at least %d characters", minPasswordLength)
	}
	me := tx.Caller.User
	stored, err := storedHash(ctx, tx, me.ID)
	if err == nil && stored != "" {
		err = guess(ctx, tx, me.Email, in.CurrentPassword, stored, op.Invalid("current_password", "current_password is wrong"))
	}
	if err != nil {
		return op.PasswordState{}, err
	}
	hash, err := hashPassword(ctx, in.Password)
	if err != nil {
		return op.PasswordState{}, err
	}
	return op.PasswordState{Set: true}, tx.Locked(ctx, func(tx *engine.Tx) error {
		if err := tx.DB.PasswordSet(ctx, me.ID, hash); err != nil {
			return err
		}
		if err := tx.DB.PasswordGuessesClear(ctx, guessKey(me.Email)); err != nil {
			return err
		}
		return tx.DB.SignInsDeleteOfUser(ctx, me.ID)
	})
}

// storedHash is empty for someone who has no password.
func storedHash(ctx context.Context, tx *engine.Tx, userID int64) (string, error) {
	hash, err := tx.DB.PasswordGet(ctx, userID)
	if db.IsNoRows(err) {
		return "", nil
	}
	return hash, err
}

// guess counts the attempt before it compares, so that guesses sent together cannot pass the limit.
func guess(ctx context.Context, tx *engine.Tx, email, password, stored string, wrong error) error {
	if err := tx.DB.PasswordGuessesForget(ctx, tx.Now); err != nil {
		return err
	}
	count, err := tx.DB.PasswordGuessCount(ctx, guessKey(email), tx.Now.Add(GuessWindow))
	if err != nil {
		return err
	}
	if count.Guesses > MaxGuesses {
		return op.Refuse(http.StatusTooManyRequests, "too_many_guesses",
			"too many wrong passwords; try again in %.0f min, or ask an admin for a sign-in link", math.Ceil(count.ForgottenAt.Sub(tx.Now).Minutes()))
	}
	right, err := matches(ctx, password, stored)
	if err != nil {
		return err
	}
	if !right {
		return wrong
	}
	return tx.DB.PasswordGuessesClear(ctx, guessKey(email))
}

// guessKey folds case both ways, so that no spelling that finds an account has a count of its own.
func guessKey(email string) []byte { return engine.HashToken(strings.ToLower(strings.ToUpper(email))) }
