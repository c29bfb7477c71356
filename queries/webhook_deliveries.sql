-- name: WebhookDeliveryCreate :one
INSERT INTO webhook_deliveries (webhook_id, event, task_key, body, created_at, next_attempt_at)
VALUES ($1, $2, $3, $4, @now, @now) RETURNING id;

-- name: WebhookDeliveryGet :one
SELECT sqlc.embed(d), sqlc.embed(w) FROM webhook_deliveries d JOIN webhooks w ON w.id = d.webhook_id WHERE d.id = $1;

-- name: WebhookDeliveriesList :many
SELECT id, webhook_id, message_id, event, task_key, ''::text AS body, state, attempts, failures,
    last_status, last_error, last_attempt_at, next_attempt_at, created_at
FROM webhook_deliveries
WHERE webhook_id = @webhook_id AND id < @before_id AND (@state::text = '' OR state = @state)
ORDER BY id DESC LIMIT @max_rows;

-- name: WebhookDeliveryRecord :exec
-- If a person asked for a retry while this attempt was under way, that retry stands.
UPDATE webhook_deliveries SET state = @state, attempts = attempts + 1, failures = @failures, last_status = @last_status,
    last_error = @last_error, last_attempt_at = @last_attempt_at, next_attempt_at = @next_attempt_at
WHERE id = @id AND next_attempt_at = @was_due_at;

-- name: WebhookDeliveryRetry :exec
UPDATE webhook_deliveries SET state = 'pending', failures = 0, next_attempt_at = @now::timestamptz WHERE id = @id;

-- name: WebhookDeliveriesOverdue :many
SELECT id FROM webhook_deliveries WHERE state = 'pending' AND next_attempt_at < @before::timestamptz
ORDER BY next_attempt_at LIMIT @max_rows;
