package secrets

import (
	"context"
	"net/url"
	"slices"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
	"cadence/internal/rules/catalog"
)

// RegisterProvider handles llm_providers_register. The same call again gives the same registration.
func RegisterProvider(ctx context.Context, tx *engine.Tx, in op.LLMProviderRegister) (op.LLMProvider, error) {
	if _, err := catalog.Builtin().Vendor(in.Vendor); err != nil {
		return op.LLMProvider{}, op.Invalid("vendor", "%v", err)
	}
	if err := checkBaseURL(in.BaseURL); err != nil {
		return op.LLMProvider{}, err
	}
	who, err := newAudience(ctx, tx, in.SharingChange)
	if err != nil {
		return op.LLMProvider{}, err
	}
	row, err := tx.DB.LLMProviderCreate(ctx, db.LLMProviderCreateParams{
		SpaceID: op.Optional(tx.Space.ID), Vendor: in.Vendor, BaseURL: op.Optional(in.BaseURL),
		OnlySpaces: who.onlySpaces, AllowExternal: who.allowExternal, CreatedAt: tx.Now,
	})
	if db.IsNoRows(err) {
		row, err = findProvider(ctx, tx, op.Ref(in.Vendor))
	}
	if err == nil {
		err = tx.LLMSupplyChanged(ctx)
	}
	if err != nil {
		return op.LLMProvider{}, err
	}
	if op.Value(row.BaseURL) != in.BaseURL || row.AllowExternal != who.allowExternal || !slices.Equal(row.OnlySpaces, who.onlySpaces) {
		return op.LLMProvider{}, op.Conflict("already_registered",
			"%s is already registered here, as %d, with other settings; change them with llm_providers_update", in.Vendor, row.ID)
	}
	return providerView(ctx, tx, row)
}

func checkBaseURL(address string) error {
	if parsed, err := url.Parse(address); err == nil && parsed.User != nil {
		return op.Invalid("base_url", "base_url must hold no user name or password, because it is not kept secret")
	}
	return nil
}

// ListProviders handles llm_providers_list.
func ListProviders(ctx context.Context, tx *engine.Tx, in op.OwnerPage) (op.List[op.LLMProvider], error) {
	return paging.List(in.Page, func(w paging.Window) ([]op.LLMProvider, error) {
		rows, err := tx.DB.LLMProvidersServing(ctx, tx.Space.ID)
		if err != nil {
			return nil, err
		}
		return viewEach(ctx, tx, slices.DeleteFunc(rows, func(p db.LLMProvider) bool { return p.ID <= w.After }), providerView)
	}, func(p op.LLMProvider) (int64, op.LLMProvider) { return p.ID, p })
}

// GetProvider handles llm_providers_get.
func GetProvider(ctx context.Context, tx *engine.Tx, in op.Owned) (op.LLMProvider, error) {
	row, err := findProvider(ctx, tx, in.ID)
	if err != nil {
		return op.LLMProvider{}, err
	}
	return providerView(ctx, tx, row)
}

// UpdateProvider handles llm_providers_update.
func UpdateProvider(ctx context.Context, tx *engine.Tx, in op.LLMProviderUpdate) (op.LLMProvider, error) {
	if err := checkBaseURL(op.Value(in.BaseURL.Value)); err != nil {
		return op.LLMProvider{}, err
	}
	row, err := lockProvider(ctx, tx, in.ID)
	if err != nil {
		return op.LLMProvider{}, err
	}
	who, err := audience{row.OnlySpaces, row.AllowExternal}.with(ctx, tx, in.SharingChange)
	if err != nil {
		return op.LLMProvider{}, err
	}
	in.BaseURL.Apply(&row.BaseURL)
	row.OnlySpaces, row.AllowExternal = who.onlySpaces, who.allowExternal
	err = tx.DB.LLMProviderSave(ctx, db.LLMProviderSaveParams{ID: row.ID, BaseURL: row.BaseURL, OnlySpaces: row.OnlySpaces, AllowExternal: row.AllowExternal})
	if err == nil {
		err = tx.LLMSupplyChanged(ctx)
	}
	if err != nil {
		return op.LLMProvider{}, err
	}
	return providerView(ctx, tx, row)
}

// DeleteProvider handles llm_providers_delete.
func DeleteProvider(ctx context.Context, tx *engine.Tx, in op.Owned) (op.Deleted, error) {
	row, err := lockProvider(ctx, tx, in.ID)
	if err == nil {
		err = tx.LLMSupplyChanged(ctx)
	}
	if err != nil {
		return op.Deleted{}, err
	}
	return op.Deleted{ID: row.ID, Deleted: true}, tx.DB.LLMProviderDelete(ctx, row.ID)
}

func findProvider(ctx context.Context, tx *engine.Tx, ref op.Ref) (db.LLMProvider, error) {
	row, err := tx.DB.LLMProviderFind(ctx, db.LLMProviderFindParams{SpaceID: tx.Space.ID, ID: ref.ID(), Vendor: string(ref)})
	return row, engine.OrNotFound(err, string(op.NounLLMProvider), ref)
}

// lockProvider is needed because no space's lock covers one of the instance's.
func lockProvider(ctx context.Context, tx *engine.Tx, ref op.Ref) (db.LLMProvider, error) {
	row, err := findProvider(ctx, tx, ref)
	if err == nil {
		row, err = tx.DB.LLMProviderLock(ctx, row.ID)
	}
	return row, engine.OrNotFound(err, string(op.NounLLMProvider), ref)
}

// providerView is only for a registration that serves the transaction's space, as its own always does.
func providerView(ctx context.Context, tx *engine.Tx, row db.LLMProvider) (op.LLMProvider, error) {
	sharing, err := audience{row.OnlySpaces, row.AllowExternal}.view(ctx, tx, row.SpaceID)
	if err != nil {
		return op.LLMProvider{}, err
	}
	_, problem, err := tx.CanServeLLM(ctx, row.Vendor, op.RuntimeContainer)
	return op.LLMProvider{
		ID: row.ID, Vendor: row.Vendor, Sharing: sharing, BaseURL: row.BaseURL, Problem: op.Optional(problem), CreatedAt: row.CreatedAt,
	}, err
}
