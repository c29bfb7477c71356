package engine

import (
	"context"
	"fmt"
	"time"

	"cadence/api/op"
	"cadence/db"
)

// WebhookMessage is about the Temporal workflow of a webhook's delivery.
const WebhookMessage MessageKind = "webhook_delivery"

// What a webhook's secrets are sealed as.
const (
	SealedWebhookURL    = "webhook url"
	SealedWebhookSecret = "webhook secret"
)

const (
	// deliveryForgotten is how late an attempt must be before its Temporal workflow is presumed lost.
	deliveryForgotten = 10 * time.Minute
	maxReminders      = 1000
)

// QueueEvent makes a delivery of an event to a webhook, and returns its id.
func (tx *Tx) QueueEvent(ctx context.Context, webhookID int64, event op.EventType, data op.EventData) (int64, error) {
	data.SpaceKey = tx.Space.Key
	body, err := op.Marshal(op.Event{Type: event, Timestamp: tx.Now, Data: data})
	if err != nil {
		return 0, err
	}
	id, err := tx.DB.WebhookDeliveryCreate(ctx, db.WebhookDeliveryCreateParams{
		WebhookID: webhookID, Event: string(event), TaskKey: op.Optional(op.Value(data.Task).Key), Body: string(body), Now: tx.Now,
	})
	tx.Send(Message{Kind: WebhookMessage, SubjectID: id, Signal: "queued"})
	return id, err
}

// RetryDelivery makes a delivery due now, with all its retries ahead of it.
func (tx *Tx) RetryDelivery(ctx context.Context, id int64) error {
	tx.Send(Message{Kind: WebhookMessage, SubjectID: id, Signal: "retried"})
	return tx.DB.WebhookDeliveryRetry(ctx, tx.Now, id)
}

// RemindOfDeliveries takes up pending deliveries whose Temporal workflow has gone, as when someone
// terminated it or the database was restored.
func (e *Engine) RemindOfDeliveries(ctx context.Context) error {
	ids, err := e.Reader().WebhookDeliveriesOverdue(ctx, e.Now().Add(-deliveryForgotten), maxReminders)
	if err != nil {
		return err
	}
	messages := make([]Message, len(ids))
	for i, id := range ids {
		messages[i] = Message{Kind: WebhookMessage, SubjectID: id, Signal: "overdue"}
	}
	return putMessages(ctx, db.New(e.Store.Writes), messages...)
}

// WebhookSecrets opens a webhook's URL and signing secret. What its admin can mend is an *op.Error.
func (e *Engine) WebhookSecrets(ctx context.Context, w db.Webhook) (url, secret string, err error) {
	if url, err = e.sealedOrNamed(ctx, w.SpaceID, SealedWebhookURL, w.URL, w.URLCredential); err != nil {
		return "", "", err
	}
	secret, err = e.sealedOrNamed(ctx, w.SpaceID, SealedWebhookSecret, w.Secret, w.SecretCredential)
	return url, secret, err
}

func (e *Engine) sealedOrNamed(ctx context.Context, spaceID int64, purpose string, sealed []byte, credential *string) (string, error) {
	what := "the " + purpose
	if credential != nil {
		found, err := e.Reader().CredentialsResolve(ctx, spaceID, []string{*credential})
		if err != nil {
			return "", err
		}
		if len(found) == 0 {
			return "", op.NotFound("credential", *credential)
		}
		what, purpose, sealed = fmt.Sprint("credential ", *credential), SealedCredential, found[0].Sealed
	}
	value, err := e.Keys.Open(purpose, sealed)
	if err != nil {
		return "", op.Conflict("undecryptable", "%s cannot be decrypted; restore the encryption key, or give it a new value", what)
	}
	return string(value), nil
}
