package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"cadence/api/op"
	"cadence/db"
)

const (
	idempotencyLifetime = 24 * time.Hour
	sealedResult        = "idempotent result"
)

// Once identifies a write that must take effect once, however often it is sent.
type Once struct {
	Key string
	// Digest stands for the operation and its input.
	Digest []byte
}

// keyOwner keeps callers' keys apart, so that nobody is given another's result.
func (c Caller) keyOwner() string {
	if c.Lease != nil {
		return fmt.Sprint("lease:", c.Lease.ID)
	}
	return c.Actor()
}

// Remember stores the call's result with the transaction, if the call has a key. A key that is
// already there fails the transaction, and Recall then has the answer.
func (tx *Tx) Remember(ctx context.Context, result any) error {
	return tx.remember(ctx, tx.Call, result)
}

func (tx *Tx) remember(ctx context.Context, call Call, result any) error {
	if call.Once == nil {
		return nil
	}
	encoded, err := op.Marshal(result)
	if err != nil {
		return err
	}
	return tx.later.IdempotencyKeyCreate(ctx, db.IdempotencyKeyCreateParams{
		Owner: call.Caller.keyOwner(), Key: call.Once.Key, RequestDigest: call.Once.Digest,
		SealedResult: tx.Engine.Keys.Seal(sealedResult, encoded), CreatedAt: tx.Now,
	})
}

// Recall returns the result of an earlier call with this one's key, or nil if there was none.
func (e *Engine) Recall(ctx context.Context, call Call) (json.RawMessage, error) {
	if call.Once == nil {
		return nil, nil
	}
	stored, err := e.Reader().IdempotencyKeyGet(ctx, call.Caller.keyOwner(), call.Once.Key)
	if db.IsNoRows(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if !slices.Equal(stored.RequestDigest, call.Once.Digest) {
		return nil, op.Refuse(http.StatusUnprocessableEntity, "idempotency_key_reused", "that Idempotency-Key was used for a different call")
	}
	result, unreadable := e.Keys.Open(sealedResult, stored.SealedResult)
	if unreadable != nil {
		return nil, op.Conflict("already_done", "the call with that Idempotency-Key took effect, but its result was sealed with a key that is gone")
	}
	return result, nil
}

func (e *Engine) expireIdempotencyKeys(ctx context.Context) error {
	return db.New(e.Store.Writes).IdempotencyKeysExpire(ctx, e.Now().Add(-idempotencyLifetime))
}
