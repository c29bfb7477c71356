package pipeline

import (
	"cadence/api/op"
	"cadence/internal/ops/webhooks"
)

func init() {
	bind(op.WebhooksCreate, webhooks.Create)
	bind(op.WebhooksGet, webhooks.Get)
	bind(op.WebhooksList, webhooks.List)
	bind(op.WebhooksUpdate, webhooks.Update)
	bind(op.WebhooksDelete, webhooks.Delete)
	bind(op.WebhooksTest, webhooks.Test)

	bind(op.WebhookDeliveriesList, webhooks.ListDeliveries)
	bind(op.WebhookDeliveriesGet, webhooks.GetDelivery)
	bind(op.WebhookDeliveriesRetry, webhooks.RetryDelivery)
}
