package inbound

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

// ListDeliveries handles inbound_deliveries_list.
func ListDeliveries(ctx context.Context, tx *engine.Tx, in op.DeliveryFilter) (op.List[op.Delivery], error) {
	return paging.List(in.Page, func(w paging.Window) ([]op.Delivery, error) {
		source, err := findSource(ctx, tx, in.SourceID)
		if err != nil {
			return nil, err
		}
		rows, err := tx.DB.InboundDeliveriesList(ctx, db.InboundDeliveriesListParams{SourceID: source.ID, BeforeID: w.Before(), MaxRows: w.Rows()})
		if err != nil {
			return nil, err
		}
		deliveries := make([]db.InboundDelivery, len(rows))
		for i, row := range rows {
			deliveries[i] = db.InboundDelivery(row)
		}
		return deliveryViews(ctx, tx, deliveries...)
	}, func(delivery op.Delivery) (int64, op.Delivery) { return delivery.ID, delivery })
}

// GetDelivery handles inbound_deliveries_get.
func GetDelivery(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Delivery, error) {
	delivery, err := tx.DB.InboundDeliveryGet(ctx, tx.Space.ID, in.ID.ID())
	if err != nil {
		return op.Delivery{}, engine.OrNotFound(err, "delivery", in.ID)
	}
	views, err := deliveryViews(ctx, tx, delivery)
	return views[0], err
}

// ReplayDelivery handles inbound_deliveries_replay. The rules act as the system, as they did the first time.
func ReplayDelivery(ctx context.Context, tx *engine.Tx, in op.DeliveryReplay) (op.Delivery, error) {
	delivery, err := GetDelivery(ctx, tx, in.ByID)
	if err != nil {
		return op.Delivery{}, err
	}
	if len(delivery.Event) == 0 {
		return op.Delivery{}, op.Conflict("pruned", "delivery %d is past its retention, and its event is gone", delivery.ID)
	}
	rules, err := rulesToReplay(ctx, tx, delivery.SourceID, in.RuleID)
	if err != nil {
		return op.Delivery{}, err
	}
	matches, err := match(rules, delivery.Event, delivery.Headers)
	if err != nil {
		return op.Delivery{}, err
	}
	err = tx.Engine.AsSystem(ctx, tx.Space.ID, func(tx *engine.Tx) error {
		if _, err := findSource(ctx, tx, op.ID(delivery.SourceID)); err != nil {
			return err
		}
		earlier, err := tx.DB.InboundMatchesOf(ctx, []int64{delivery.ID})
		if err != nil {
			return err
		}
		// A match that still waits for its turn keeps it, and gets no second one.
		return applyMatches(ctx, tx, delivery.ID, slices.DeleteFunc(matches, func(m engine.Match) bool {
			return slices.ContainsFunc(earlier, func(row db.InboundMatchesOfRow) bool {
				return row.InboundMatch.RuleID == m.Rule.ID && op.MatchState(row.InboundMatch.State) == op.MatchQueued
			})
		}))
	})
	if err != nil {
		return op.Delivery{}, err
	}
	return GetDelivery(ctx, tx, in.ByID)
}

func rulesToReplay(ctx context.Context, tx *engine.Tx, sourceID int64, only op.Ref) ([]db.InboundRule, error) {
	if only == "" {
		return tx.DB.InboundRulesEnabled(ctx, sourceID)
	}
	rule, err := findRule(ctx, tx, only)
	if err == nil && (rule.SourceID != sourceID || !rule.Enabled) {
		err = op.Invalid("rule_id", "rule_id must be an enabled rule of the delivery's source")
	}
	return []db.InboundRule{rule}, err
}

func deliveryViews(ctx context.Context, tx *engine.Tx, deliveries ...db.InboundDelivery) ([]op.Delivery, error) {
	ids := make([]int64, len(deliveries))
	for i, delivery := range deliveries {
		ids[i] = delivery.ID
	}
	rows, err := tx.DB.InboundMatchesOf(ctx, ids)
	matches := map[int64][]op.Match{}
	for _, row := range rows {
		id := row.InboundMatch.DeliveryID
		matches[id] = append(matches[id], matchView(row.InboundMatch, row.TaskKey))
	}
	views := make([]op.Delivery, len(deliveries))
	for i, d := range deliveries {
		views[i] = op.Delivery{
			ID: d.ID, SourceID: d.SourceID, DeliveryID: d.DeliveryID, ReceivedAt: d.ReceivedAt,
			Event: json.RawMessage(d.Event), Matches: matches[d.ID],
		}
		err = errors.Join(err, json.Unmarshal(d.Headers, &views[i].Headers))
	}
	return views, err
}

func matchView(m db.InboundMatch, taskKey *string) op.Match {
	return op.Match{
		ID: m.ID, DeliveryID: m.DeliveryID, RuleID: m.RuleID, Action: op.InboundAction(m.Action), State: op.MatchState(m.State),
		Reason: m.Reason, TaskID: m.TaskID, TaskKey: taskKey, PoolID: m.PoolID, LeaseID: m.LeaseID, CreatedAt: m.CreatedAt,
	}
}
