-- name: InboundDeliveryCreate :one
INSERT INTO inbound_deliveries (source_id, delivery_id, headers, event, received_at) VALUES ($1, $2, $3, $4, $5) RETURNING id;

-- name: InboundDeliveryIDOf :one
SELECT id FROM inbound_deliveries WHERE source_id = $1 AND delivery_id = $2;

-- name: InboundDeliveryGet :one
SELECT d.* FROM inbound_deliveries d JOIN inbound_sources s ON s.id = d.source_id WHERE s.space_id = $1 AND d.id = $2;

-- name: InboundDeliveriesList :many
SELECT id, source_id, delivery_id, headers, ''::text AS event, received_at FROM inbound_deliveries
WHERE source_id = @source_id AND id < @before_id ORDER BY id DESC LIMIT @max_rows;
