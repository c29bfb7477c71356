-- name: InboundDeliveryCreate :one
INSERT INTO inbound_deliveries (source_id, delivery_id, headers, event, received_at) VALUES ($1, $2, $3, $4, $5) RETURNING id;

-- name: InboundDeliveryIDOf :one
SELECT id FROM inbound_deliveries WHERE source_id = $1 AND delivery_id = $2;

-- name: InboundDeliveryGet :one
SELECT d.* FROM inbound_deliveries d JOIN inbound_sources s ON s.id = d.source_id WHERE s.space_id = $1 AND d.id = $2;

-- name: InboundDeliveriesList :many
-- A range, because with an equality the planner may walk the primary key through other sources' deliveries.
SELECT id, source_id, delivery_id, headers, ''::text AS event, received_at FROM inbound_deliveries
WHERE source_id >= @source_id AND (source_id, id) < (@source_id, @before_id::bigint) ORDER BY source_id DESC, id DESC LIMIT @max_rows;
