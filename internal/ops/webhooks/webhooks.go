// Package webhooks handles the operations on outbound webhooks and their deliveries.
package webhooks

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"net/url"
	"slices"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

// maxWebhooks bounds the deliveries that one event writes under the space's lock.
const maxWebhooks = 50

// Create handles webhooks_create.
func Create(ctx context.Context, tx *engine.Tx, in op.WebhookCreate) (op.Webhook, error) {
	if in.URL == "" && in.URLCredential == "" {
		return op.Webhook{}, op.Invalid("url", "url or url_credential is required")
	}
	if count, err := tx.DB.WebhookCount(ctx, tx.Space.ID); err != nil {
		return op.Webhook{}, err
	} else if count >= maxWebhooks {
		return op.Webhook{}, op.Conflict("too_many_webhooks", "a space can have at most %d webhooks", maxWebhooks)
	}
	w := db.Webhook{Format: string(op.FormatStandard), StageIDs: []int64{}, Enabled: true, CreatedAt: tx.Now}
	secret, err := edit(ctx, tx, &w, op.WebhookUpdate{
		Name: in.Name, Events: in.Events, WebhookSettings: in.WebhookSettings, RotateSecret: in.SecretCredential == "",
	})
	if err != nil {
		return op.Webhook{}, err
	}
	w.ID, err = tx.DB.WebhookCreate(ctx, db.WebhookCreateParams{
		SpaceID: tx.Space.ID, Name: w.Name, Format: w.Format, Events: w.Events, StageIDs: w.StageIDs, URL: w.URL, URLCredential: w.URLCredential,
		Secret: w.Secret, SecretCredential: w.SecretCredential, URLHint: w.URLHint, Enabled: w.Enabled, CreatedAt: w.CreatedAt,
	})
	return view(w, secret), orNameTaken(err, w.Name)
}

// Get handles webhooks_get.
func Get(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Webhook, error) {
	w, err := find(ctx, tx, in.ID)
	return view(w, nil), err
}

// List handles webhooks_list.
func List(ctx context.Context, tx *engine.Tx, in op.SpacePage) (op.List[op.Webhook], error) {
	return paging.List(in.Page, func(w paging.Window) ([]db.Webhook, error) {
		return tx.DB.WebhooksList(ctx, db.WebhooksListParams{SpaceID: tx.Space.ID, AfterID: w.After, MaxRows: w.Rows()})
	}, func(w db.Webhook) (int64, op.Webhook) { return w.ID, view(w, nil) })
}

// Update handles webhooks_update.
func Update(ctx context.Context, tx *engine.Tx, in op.WebhookUpdate) (op.Webhook, error) {
	w, err := find(ctx, tx, in.ID)
	if err != nil {
		return op.Webhook{}, err
	}
	secret, err := edit(ctx, tx, &w, in)
	if err != nil {
		return op.Webhook{}, err
	}
	err = tx.DB.WebhookSave(ctx, db.WebhookSaveParams{
		ID: w.ID, Name: w.Name, Format: w.Format, Events: w.Events, StageIDs: w.StageIDs, URL: w.URL, URLCredential: w.URLCredential,
		Secret: w.Secret, SecretCredential: w.SecretCredential, URLHint: w.URLHint, Enabled: w.Enabled,
	})
	return view(w, secret), orNameTaken(err, w.Name)
}

// Delete handles webhooks_delete.
func Delete(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Deleted, error) {
	w, err := find(ctx, tx, in.ID)
	if err != nil {
		return op.Deleted{}, err
	}
	return op.Deleted{ID: w.ID, Deleted: true}, tx.DB.WebhookDelete(ctx, w.ID)
}

func find(ctx context.Context, tx *engine.Tx, ref op.Ref) (db.Webhook, error) {
	w, err := tx.DB.WebhookFind(ctx, db.WebhookFindParams{SpaceID: tx.Space.ID, ID: ref.ID(), Name: string(ref)})
	return w, engine.OrNotFound(err, "webhook", ref)
}

func orNameTaken(err error, name string) error {
	if db.Violates(err, "webhooks_name_unique") {
		return op.Conflict("already_exists", "the space already has a webhook named %s", name)
	}
	return err
}

// edit applies the fields that were given, and returns the secret if it generated one. A credential
// need not exist yet: each attempt looks it up, and says so if it is missing.
func edit(ctx context.Context, tx *engine.Tx, w *db.Webhook, in op.WebhookUpdate) (secret *string, err error) {
	w.Name, w.Format = cmp.Or(in.Name, w.Name), cmp.Or(string(in.Format), w.Format)
	op.Apply(&w.Enabled, in.Enabled)
	if err := subscribe(ctx, tx, w, in.Events, in.StageIDs); err != nil {
		return nil, err
	}
	switch {
	case in.URL != "" && in.URLCredential != "":
		return nil, op.Invalid("url_credential", "give url or url_credential, not both")
	case in.URL != "":
		target, _ := url.Parse(in.URL) // Its declaration has checked it.
		w.URL, w.URLCredential = tx.Engine.Keys.Seal(engine.SealedWebhookURL, []byte(in.URL)), nil
		w.URLHint = new(target.Scheme + "://" + engine.Storable(target.Host) + "/…")
	case in.URLCredential != "":
		w.URL, w.URLCredential, w.URLHint = nil, &in.URLCredential, nil
	}
	switch {
	case in.RotateSecret && in.SecretCredential != "":
		return nil, op.Invalid("secret_credential", "give rotate_secret or secret_credential, not both")
	case in.RotateSecret:
		secret = new(newSecret())
		w.Secret, w.SecretCredential = tx.Engine.Keys.Seal(engine.SealedWebhookSecret, []byte(*secret)), nil
	case in.SecretCredential != "":
		w.Secret, w.SecretCredential = nil, &in.SecretCredential
	}
	return secret, nil
}

func subscribe(ctx context.Context, tx *engine.Tx, w *db.Webhook, events []op.EventType, stages *[]op.Ref) error {
	if events != nil {
		w.Events = nil
		for _, event := range op.EventType("").Values() {
			if slices.Contains(events, event) {
				w.Events = append(w.Events, string(event))
			}
		}
	}
	if stages != nil {
		w.StageIDs = []int64{}
	}
	for _, ref := range op.Value(stages) {
		stage, err := tx.Stage(ctx, nil, ref)
		if err != nil {
			return err
		}
		if !slices.Contains(w.StageIDs, stage.ID) {
			w.StageIDs = append(w.StageIDs, stage.ID)
		}
	}
	if len(op.Value(stages)) > 0 && !slices.Contains(w.Events, string(op.EventTaskMoved)) {
		return op.Invalid("stage_ids", "stage_ids narrows %s, which is not among the events", op.EventTaskMoved)
	}
	return nil
}

func newSecret() string {
	var key [32]byte
	_, _ = rand.Read(key[:]) // It never fails.
	return "whsec_" + base64.StdEncoding.EncodeToString(key[:])
}

func view(w db.Webhook, secret *string) op.Webhook {
	events := make([]op.EventType, len(w.Events))
	for i, event := range w.Events {
		events[i] = op.EventType(event)
	}
	return op.Webhook{
		ID: w.ID, Name: w.Name, URL: w.URLHint, URLCredential: w.URLCredential, Format: op.WebhookFormat(w.Format), Events: events,
		StageIDs: w.StageIDs, Secret: secret, SecretCredential: w.SecretCredential, Enabled: w.Enabled, CreatedAt: w.CreatedAt,
	}
}
