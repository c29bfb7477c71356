package secrets

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
	"cadence/internal/rules"
)

// CreateToken handles llm_tokens_create.
func CreateToken(ctx context.Context, tx *engine.Tx, in op.LLMTokenCreate) (op.LLMToken, error) {
	// A key that was pasted or read from a file often brings a newline, which no header can carry.
	value := strings.TrimSpace(in.Token)
	if strings.ContainsFunc(value, unicode.IsControl) {
		return op.LLMToken{}, op.Invalid("token", "token must be one line, with no control characters")
	}
	provider, err := lockProvider(ctx, tx, in.ProviderID)
	if err != nil {
		return op.LLMToken{}, err
	}
	row, err := tx.DB.LLMTokenCreate(ctx, db.LLMTokenCreateParams{
		ProviderID: provider.ID, Name: op.Optional(in.Name), Sealed: tx.Engine.Keys.Seal(engine.SealedLLMToken, []byte(value)),
		LimitMicroUSD: rules.LimitFromUSD(in.LimitUSD), LimitPeriod: string(cmp.Or(in.LimitPeriod, op.PerMonth)), CreatedAt: tx.Now,
	})
	if err != nil {
		return op.LLMToken{}, err
	}
	return tokenWritten(ctx, tx, row)
}

// ListTokens handles llm_tokens_list.
func ListTokens(ctx context.Context, tx *engine.Tx, in op.LLMTokenPage) (op.List[op.LLMToken], error) {
	return paging.List(in.Page, func(w paging.Window) ([]engine.LLMToken, error) {
		provider, err := findProvider(ctx, tx, in.ProviderID)
		if err != nil {
			return nil, err
		}
		tokens, err := tx.LLMTokens(ctx, provider.ID, true)
		return slices.DeleteFunc(tokens, func(t engine.LLMToken) bool { return t.Facts.ID <= w.After }), err
	}, func(t engine.LLMToken) (int64, op.LLMToken) { return t.Facts.ID, tokenView(t) })
}

// UpdateToken handles llm_tokens_update.
func UpdateToken(ctx context.Context, tx *engine.Tx, in op.LLMTokenUpdate) (op.LLMToken, error) {
	return changeToken(ctx, tx, in.ID, func(row *db.LLMToken) error {
		in.Name.Apply(&row.Name)
		if in.LimitUSD.Given {
			row.LimitMicroUSD = rules.LimitFromUSD(in.LimitUSD.Value)
		}
		row.LimitPeriod = cmp.Or(string(op.Value(in.LimitPeriod)), row.LimitPeriod)
		return requireLive(row)
	})
}

// ReleaseToken handles llm_tokens_release.
func ReleaseToken(ctx context.Context, tx *engine.Tx, in op.Owned) (op.LLMToken, error) {
	return changeToken(ctx, tx, in.ID, func(row *db.LLMToken) error {
		if err := requireLive(row); err != nil {
			return err
		}
		row.ReleasedAt = &tx.Now
		return tx.DB.LLMTokenHoldsRelease(ctx, row.ID)
	})
}

// RevokeToken handles llm_tokens_revoke.
func RevokeToken(ctx context.Context, tx *engine.Tx, in op.Owned) (op.LLMToken, error) {
	return changeToken(ctx, tx, in.ID, func(row *db.LLMToken) error {
		row.Sealed, row.RevokedAt = nil, cmp.Or(row.RevokedAt, &tx.Now)
		return tx.DropSpentSecrets(ctx)
	})
}

func requireLive(row *db.LLMToken) error {
	if row.RevokedAt != nil {
		return op.Conflict("revoked", "LLM token %d is revoked; add another with llm_tokens_create", row.ID)
	}
	return nil
}

func changeToken(ctx context.Context, tx *engine.Tx, ref op.Ref, edit func(*db.LLMToken) error) (op.LLMToken, error) {
	row, err := tx.DB.LLMTokenLock(ctx, tx.Space.ID, ref.ID())
	if err != nil {
		return op.LLMToken{}, engine.OrNotFound(err, string(op.NounLLMToken), ref)
	}
	if err := edit(&row); err != nil {
		return op.LLMToken{}, err
	}
	err = tx.DB.LLMTokenSave(ctx, db.LLMTokenSaveParams{
		ID: row.ID, Name: row.Name, Sealed: row.Sealed, LimitMicroUSD: row.LimitMicroUSD, LimitPeriod: row.LimitPeriod,
		ReleasedAt: row.ReleasedAt, RevokedAt: row.RevokedAt,
	})
	if err != nil {
		return op.LLMToken{}, err
	}
	return tokenWritten(ctx, tx, row)
}

// tokenWritten tells the leases that wait for a token that its row has been written, and shows it.
func tokenWritten(ctx context.Context, tx *engine.Tx, row db.LLMToken) (op.LLMToken, error) {
	tokens, err := tx.LLMTokens(ctx, row.ProviderID, true)
	if err != nil {
		return op.LLMToken{}, err
	}
	return tokenView(tokens[slices.IndexFunc(tokens, func(t engine.LLMToken) bool { return t.Facts.ID == row.ID })]), tx.LLMSupplyChanged(ctx)
}

func tokenView(token engine.LLMToken) op.LLMToken {
	row := token.LLMToken
	return op.LLMToken{
		ID: row.ID, ProviderID: row.ProviderID, Name: row.Name, State: token.Facts.State(), Holds: token.Holds,
		SpentUSD: rules.USD(token.SpentMicroUSD), Unpriced: len(token.UnpricedIn) > 0,
		LimitUSD: rules.LimitInUSD(row.LimitMicroUSD), LimitPeriod: op.LimitPeriod(row.LimitPeriod),
		LastServedAt: token.LastServedAt, CreatedAt: row.CreatedAt, RevokedAt: row.RevokedAt,
	}
}
