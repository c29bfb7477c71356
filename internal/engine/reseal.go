package engine

import (
	"context"
	"errors"
	"fmt"

	"cadence/db"
)

// Resealed counts what Reseal found under keys other than the current one.
type Resealed struct {
	// Changed values are now under the current key. Unreadable ones were left as they were.
	Changed, Unreadable int
}

// sealedValue and resealing have the fields of each table's generated row and parameters.
type (
	sealedValue = struct {
		ID     int64
		Sealed []byte
	}
	resealing = struct {
		Fresh []byte
		ID    int64
		Stale []byte
	}
)

// Reseal encrypts under the current key every secret that an older key sealed. It can run beside
// other servers: a value that changes meanwhile is left as they wrote it.
func (e *Engine) Reseal(ctx context.Context) (Resealed, error) {
	tx := e.Open(Call{})
	var count Resealed
	if err := tx.DropSpentSecrets(ctx); err != nil {
		return count, err
	}
	q := db.New(e.Store.Writes)
	err := errors.Join(
		reseal(ctx, e, &count, SealedCredential, q.CredentialsSealed, q.CredentialReseal),
		reseal(ctx, e, &count, SealedLLMToken, q.LLMTokensSealed, q.LLMTokenReseal),
		reseal(ctx, e, &count, sealedLeaseSecrets, q.LeaseSecretsSealed, q.LeaseSecretsReseal),
		reseal(ctx, e, &count, InboundSecretPurpose, q.InboundSecretsSealed, q.InboundSecretReseal),
		reseal(ctx, e, &count, SealedWebhookURL, q.WebhookURLsSealed, q.WebhookURLReseal),
		reseal(ctx, e, &count, SealedWebhookSecret, q.WebhookSecretsSealed, q.WebhookSecretReseal),
	)
	return count, err
}

func reseal[Row ~sealedValue, Params ~resealing](
	ctx context.Context, e *Engine, count *Resealed, purpose string,
	list func(context.Context) ([]Row, error), swap func(context.Context, Params) (int64, error),
) error {
	rows, err := list(ctx)
	if err != nil {
		return fmt.Errorf("list each %s: %w", purpose, err)
	}
	for _, row := range rows {
		value := sealedValue(row)
		if !e.Keys.Stale(value.Sealed) {
			continue
		}
		plain, err := e.Keys.Open(purpose, value.Sealed)
		if err != nil {
			count.Unreadable++
			e.Log.WarnContext(ctx, "a secret cannot be decrypted with any of the encryption keys", "kind", purpose, "id", value.ID)
			continue
		}
		changed, err := swap(ctx, Params{ID: value.ID, Stale: value.Sealed, Fresh: e.Keys.Seal(purpose, plain)})
		if err != nil {
			return fmt.Errorf("reseal %s %d: %w", purpose, value.ID, err)
		}
		count.Changed += int(changed)
	}
	return nil
}
