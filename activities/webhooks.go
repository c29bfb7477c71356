package activities

import (
	"context"

	"cadence/internal/notify"
)

// Webhooks are the activities that wait on other people's servers. They have a Temporal task queue
// of their own, so that slow receivers never hold up a lease.
type Webhooks struct{ Sender *notify.Sender }

// AttemptDelivery posts a webhook's delivery if it is due, and says when to look again.
func (w *Webhooks) AttemptDelivery(ctx context.Context, deliveryID int64) (notify.Progress, error) {
	return w.Sender.Attempt(ctx, deliveryID)
}
