package engine

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/keyring"
	"cadence/internal/rules"
)

// grant is the secrets that one dispatch of a lease was given.
type grant struct {
	// Credentials are by name, and include the sidecars'.
	Credentials map[string]string `json:"credentials"`
	LLMToken    string            `json:"llm_token"`
	LLMBaseURL  string            `json:"llm_base_url"`
}

// grantTo returns what the lease's worker was given at its first claim, deciding it if this is that claim.
func (tx *Tx) grantTo(ctx context.Context, lease *db.Lease, spec op.VersionSpec) (grant, error) {
	vendor := op.Value(spec.LLMVendor)
	if vendor == "" && len(credentialNames(spec, lease.Runtime)) == 0 {
		return grant{}, nil
	}
	earlier, err := tx.Engine.grantOf(ctx, tx.DB, lease)
	if err != nil || earlier != nil {
		return op.Value(earlier), err
	}
	var given grant
	if given.Credentials, err = tx.credentialValues(ctx, spec, lease.Runtime); err != nil {
		return given, err
	}
	if vendor != "" {
		dispatch, err := tx.dispatchUsage(ctx, lease)
		if err != nil {
			return given, err
		}
		given.LLMToken, given.LLMBaseURL, err = tx.serveLLMToken(ctx, lease, vendor, lease.Attempt, op.Value(dispatch.LLMTokenID))
		if err != nil {
			return given, err
		}
	}
	return given, tx.storeGrant(ctx, lease, given)
}

func (tx *Tx) storeGrant(ctx context.Context, lease *db.Lease, given grant) error {
	plain, err := json.Marshal(given)
	if err != nil {
		return err
	}
	return tx.DB.LeaseSecretsPut(ctx, db.LeaseSecretsPutParams{
		LeaseID: lease.ID, Attempt: lease.Attempt, SpaceID: lease.SpaceID, Sealed: tx.Engine.Keys.Seal(sealedLeaseSecrets, plain),
	})
}

// DropSpentSecrets erases the copies of secrets that were kept for workers that can send nothing
// more, in the transaction's space or, outside any, in all.
func (tx *Tx) DropSpentSecrets(ctx context.Context) error {
	// Twice the grace, so that a call which was let in at the last moment still finds them.
	return tx.DB.LeaseSecretsDropStopped(ctx, tx.Space.ID, tx.Now.Add(-2*rules.TokenGrace))
}

// grantOf gives nil if the lease's present worker was given no secrets. It does the same if the
// key has been lost since, because refusing the worker's report would lose its work.
func (e *Engine) grantOf(ctx context.Context, q *db.Queries, lease *db.Lease) (*grant, error) {
	sealed, err := q.LeaseSecretsGet(ctx, lease.ID, lease.Attempt)
	if db.IsNoRows(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	plain, err := e.Keys.Open(sealedLeaseSecrets, sealed)
	if errors.Is(err, keyring.ErrUnreadable) {
		e.Log.WarnContext(ctx, "a lease's secrets cannot be decrypted, so the server cannot mask them", "lease_id", lease.ID)
		return nil, nil
	}
	var given grant
	return &given, errors.Join(err, json.Unmarshal(plain, &given))
}

// SecretsOf returns what must be masked in all that the lease's worker sends: first its own token,
// then whatever it was given.
func (tx *Tx) SecretsOf(ctx context.Context, lease *db.Lease) ([]string, error) {
	q := tx.DB
	if tx.conn == nil {
		// A heartbeat asks this, and must not queue behind reads.
		q = db.New(tx.Engine.Store.Pulses)
	}
	secrets := []string{tx.Engine.leaseToken(lease)}
	given, err := tx.Engine.grantOf(ctx, q, lease)
	if given == nil {
		return secrets, err
	}
	return slices.AppendSeq(append(secrets, given.LLMToken), maps.Values(given.Credentials)), err
}
