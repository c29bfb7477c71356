package inbound

import (
	"context"
	"encoding/json"
	"fmt"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
)

// Receive stores a delivery and acts on it in one transaction, unless the source already has one
// with its id.
func Receive(ctx context.Context, e *engine.Engine, request Request) (receipt op.Receipt, err error) {
	spaceKey, key := engine.Storable(request.SpaceKey), engine.Storable(request.SourceKey)
	unknown := op.NotFound("inbound source", fmt.Sprintf("%.100s/%.100s", spaceKey, key))
	source, err := e.Reader().InboundSourceAt(ctx, spaceKey, key)
	if db.IsNoRows(err) {
		return receipt, unknown
	} else if err != nil {
		return receipt, err
	}
	delivery, matches, err := prepare(ctx, e, source, request)
	if err != nil {
		return receipt, err
	}

	err = e.AsSystem(ctx, source.SpaceID, func(tx *engine.Tx) (err error) {
		// The space's lock makes it safe to look first and insert afterwards.
		receipt.ID, err = tx.DB.InboundDeliveryIDOf(ctx, source.ID, delivery.DeliveryID)
		if receipt.Duplicate = err == nil; !db.IsNoRows(err) {
			return err
		}
		delivery.ReceivedAt = tx.Now
		if receipt.ID, err = tx.DB.InboundDeliveryCreate(ctx, delivery); err != nil {
			return err
		}
		return applyMatches(ctx, tx, receipt.ID, matches)
	})
	if db.Violates(err, "inbound_deliveries_source_exists") {
		err = unknown
	}
	return receipt, err
}

// prepare does all that needs no lock: it checks the sender, reads the event and tries the rules on it.
func prepare(
	ctx context.Context, e *engine.Engine, source db.InboundSource, request Request,
) (delivery db.InboundDeliveryCreateParams, _ []engine.Match, err error) {
	secret, err := e.Keys.Open(engine.InboundSecretPurpose, source.Secret)
	if err != nil {
		return delivery, nil, fmt.Errorf("inbound source %d: %w", source.ID, err)
	}
	if err := request.verify(op.Scheme(source.Scheme), secret); err != nil {
		return delivery, nil, err
	}
	if delivery.DeliveryID, err = request.id(op.Scheme(source.Scheme)); err != nil {
		return delivery, nil, err
	}
	event, err := request.event()
	if err != nil {
		return delivery, nil, err
	}
	headers := request.headers()
	delivery.SourceID, delivery.Event = source.ID, string(event)
	if delivery.Headers, err = json.Marshal(headers); err != nil {
		return delivery, nil, err
	}
	rules, err := e.Reader().InboundRulesEnabled(ctx, source.ID)
	if err != nil {
		return delivery, nil, err
	}
	matches, err := match(rules, event, headers)
	return delivery, matches, err
}

func applyMatches(ctx context.Context, tx *engine.Tx, deliveryID int64, matches []engine.Match) error {
	for _, match := range matches {
		if err := tx.ApplyMatch(ctx, deliveryID, match); err != nil {
			return err
		}
	}
	return nil
}
