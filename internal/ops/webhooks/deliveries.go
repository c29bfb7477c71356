package webhooks

import (
	"context"
	"encoding/json"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

// Test handles webhooks_test.
func Test(ctx context.Context, tx *engine.Tx, in op.ByID) (op.WebhookDelivery, error) {
	w, err := find(ctx, tx, in.ID)
	if err != nil {
		return op.WebhookDelivery{}, err
	}
	if err := requireEnabled(w); err != nil {
		return op.WebhookDelivery{}, err
	}
	id, err := tx.QueueEvent(ctx, w.ID, op.EventTest, op.EventData{By: tx.Actor(), Entry: op.EntryData{Summary: "tested webhook " + w.Name}})
	if err != nil {
		return op.WebhookDelivery{}, err
	}
	return GetDelivery(ctx, tx, op.ByID{ID: op.ID(id)})
}

// ListDeliveries handles webhook_deliveries_list.
func ListDeliveries(ctx context.Context, tx *engine.Tx, in op.WebhookDeliveryFilter) (op.List[op.WebhookDelivery], error) {
	return paging.List(in.Page, func(window paging.Window) ([]db.WebhookDeliveriesListRow, error) {
		w, err := find(ctx, tx, in.WebhookID)
		if err != nil {
			return nil, err
		}
		return tx.DB.Replanned().WebhookDeliveriesList(ctx, db.WebhookDeliveriesListParams{
			WebhookID: w.ID, State: string(in.State), BeforeID: window.Before(), MaxRows: window.Rows(),
		})
	}, func(row db.WebhookDeliveriesListRow) (int64, op.WebhookDelivery) {
		return row.ID, deliveryView(db.WebhookDelivery(row))
	})
}

// GetDelivery handles webhook_deliveries_get.
func GetDelivery(ctx context.Context, tx *engine.Tx, in op.ByID) (op.WebhookDelivery, error) {
	row, err := findDelivery(ctx, tx, in.ID)
	return deliveryView(row.WebhookDelivery), err
}

// RetryDelivery handles webhook_deliveries_retry.
func RetryDelivery(ctx context.Context, tx *engine.Tx, in op.ByID) (op.WebhookDelivery, error) {
	row, err := findDelivery(ctx, tx, in.ID)
	if err != nil {
		return op.WebhookDelivery{}, err
	}
	if err := requireEnabled(row.Webhook); err != nil {
		return op.WebhookDelivery{}, err
	}
	if err := tx.RetryDelivery(ctx, row.WebhookDelivery.ID); err != nil {
		return op.WebhookDelivery{}, err
	}
	return GetDelivery(ctx, tx, in)
}

func findDelivery(ctx context.Context, tx *engine.Tx, ref op.Ref) (db.WebhookDeliveryGetRow, error) {
	row, err := tx.DB.WebhookDeliveryGet(ctx, ref.ID())
	if db.IsNoRows(err) || (err == nil && row.Webhook.SpaceID != tx.Space.ID) {
		return db.WebhookDeliveryGetRow{}, op.NotFound("webhook delivery", ref)
	}
	return row, err
}

func requireEnabled(w db.Webhook) error {
	if !w.Enabled {
		return op.Conflict("webhook_disabled", "webhook %s is disabled; enable it with webhooks_update", w.Name)
	}
	return nil
}

func deliveryView(d db.WebhookDelivery) op.WebhookDelivery {
	return op.WebhookDelivery{
		ID: d.ID, WebhookID: d.WebhookID, MessageID: d.MessageID, Event: d.Event, TaskKey: d.TaskKey, State: op.WebhookDeliveryState(d.State),
		Attempts: d.Attempts, LastStatus: d.LastStatus, LastError: d.LastError, LastAttemptAt: d.LastAttemptAt,
		NextAttemptAt: d.NextAttemptAt, CreatedAt: d.CreatedAt, Body: json.RawMessage(d.Body),
	}
}
