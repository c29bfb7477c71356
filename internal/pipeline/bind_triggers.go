package pipeline

import (
	"context"

	"cadence/api/op"
	"cadence/internal/ops/inbound"
	"cadence/internal/ops/schedules"
)

func init() {
	bind(op.ScheduledRulesCreate, schedules.Create)
	bind(op.ScheduledRulesGet, schedules.Get)
	bind(op.ScheduledRulesList, schedules.List)
	bind(op.ScheduledRulesUpdate, schedules.Update)
	bind(op.ScheduledRulesDelete, schedules.Delete)

	bind(op.InboundSourcesCreate, inbound.CreateSource)
	bind(op.InboundSourcesGet, inbound.GetSource)
	bind(op.InboundSourcesList, inbound.ListSources)
	bind(op.InboundSourcesUpdate, inbound.UpdateSource)
	bind(op.InboundSourcesDelete, inbound.DeleteSource)

	bind(op.InboundRulesCreate, inbound.CreateRule)
	bind(op.InboundRulesGet, inbound.GetRule)
	bind(op.InboundRulesList, inbound.ListRules)
	bind(op.InboundRulesUpdate, inbound.UpdateRule)
	bind(op.InboundRulesDelete, inbound.DeleteRule)

	bind(op.InboundDeliveriesList, inbound.ListDeliveries)
	bind(op.InboundDeliveriesGet, inbound.GetDelivery)
	bind(op.InboundDeliveriesReplay, inbound.ReplayDelivery)
	bind(op.InboundQueueList, inbound.ListQueue)
	bind(op.InboundQueueRemove, inbound.RemoveQueued)
}

// Delivery is an event as another system sent it.
type Delivery = inbound.Request

// Deliver takes an event from outside. It is no operation: its sender has no token, and shows its
// source's secret instead. Errors are *op.Error.
func (p *Pipeline) Deliver(ctx context.Context, delivery Delivery) (op.Receipt, error) {
	// Few senders retry, so a delivery that has arrived whole is kept even if its sender hangs up.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	receipt, err := inbound.Receive(ctx, p.engine, delivery)
	return receipt, p.Refusal(ctx, "receive a delivery", err)
}
