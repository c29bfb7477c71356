// Package inbound receives events from other systems, and handles the operations on their sources,
// rules and deliveries and on the dispatch queue.
package inbound

import (
	"context"
	"fmt"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

// CreateSource handles inbound_sources_create.
func CreateSource(ctx context.Context, tx *engine.Tx, in op.InboundSourceCreate) (op.InboundSource, error) {
	sealed, err := seal(tx, in.Scheme, in.Secret)
	if err != nil {
		return op.InboundSource{}, err
	}
	source, err := tx.DB.InboundSourceCreate(ctx, db.InboundSourceCreateParams{
		SpaceID: tx.Space.ID, Key: in.Key, Scheme: string(in.Scheme), Secret: sealed, CreatedAt: tx.Now,
	})
	if db.Violates(err, "inbound_sources_key_unique") {
		err = op.Conflict("already_exists", "the space already has an inbound source with the key %s", in.Key)
	}
	return sourceView(tx, source), err
}

// GetSource handles inbound_sources_get.
func GetSource(ctx context.Context, tx *engine.Tx, in op.ByID) (op.InboundSource, error) {
	source, err := findSource(ctx, tx, in.ID)
	return sourceView(tx, source), err
}

// ListSources handles inbound_sources_list.
func ListSources(ctx context.Context, tx *engine.Tx, in op.SpacePage) (op.List[op.InboundSource], error) {
	return paging.List(in.Page, func(w paging.Window) ([]db.InboundSource, error) {
		return tx.DB.InboundSourcesList(ctx, db.InboundSourcesListParams{SpaceID: tx.Space.ID, AfterID: w.After, MaxRows: w.Rows()})
	}, func(source db.InboundSource) (int64, op.InboundSource) { return source.ID, sourceView(tx, source) })
}

// UpdateSource handles inbound_sources_update.
func UpdateSource(ctx context.Context, tx *engine.Tx, in op.InboundSourceUpdate) (op.InboundSource, error) {
	source, err := findSource(ctx, tx, in.ID)
	if err != nil {
		return op.InboundSource{}, err
	}
	op.Apply(&source.Scheme, (*string)(in.Scheme))
	sealed, err := seal(tx, op.Scheme(source.Scheme), in.Secret)
	if err != nil {
		return op.InboundSource{}, err
	}
	return sourceView(tx, source), tx.DB.InboundSourceUpdate(ctx, db.InboundSourceUpdateParams{ID: source.ID, Scheme: source.Scheme, Secret: sealed})
}

// DeleteSource handles inbound_sources_delete.
func DeleteSource(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Deleted, error) {
	source, err := findSource(ctx, tx, in.ID)
	if err != nil {
		return op.Deleted{}, err
	}
	return op.Deleted{ID: source.ID, Deleted: true}, tx.DB.InboundSourceDelete(ctx, source.ID)
}

func findSource(ctx context.Context, tx *engine.Tx, ref op.Ref) (db.InboundSource, error) {
	source, err := tx.DB.InboundSourceFind(ctx, db.InboundSourceFindParams{SpaceID: tx.Space.ID, ID: ref.ID(), Key: string(ref)})
	return source, engine.OrNotFound(err, "inbound source", ref)
}

// seal refuses a secret that no delivery could ever show, and encrypts any other.
func seal(tx *engine.Tx, scheme op.Scheme, secret string) ([]byte, error) {
	if secret != strings.TrimSpace(secret) {
		return nil, op.Invalid("secret", "secret must not start or end with a space")
	}
	if _, err := standardwebhooks.NewWebhook(secret); scheme == op.SchemeStandard && err != nil {
		return nil, op.Invalid("secret", "the standard scheme's secret must be base64, with or without whsec_ before it")
	}
	return tx.Engine.Keys.Seal(engine.InboundSecretPurpose, []byte(secret)), nil
}

func sourceView(tx *engine.Tx, source db.InboundSource) op.InboundSource {
	return op.InboundSource{
		ID: source.ID, Key: source.Key, Scheme: op.Scheme(source.Scheme), CreatedAt: source.CreatedAt,
		URL: fmt.Sprintf("%s%s/%s/%s", strings.TrimRight(tx.Engine.PublicURL, "/"), op.InboundPath, tx.Space.Key, source.Key),
	}
}
