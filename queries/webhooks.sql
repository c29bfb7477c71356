-- name: WebhookCreate :one
INSERT INTO webhooks (space_id, name, format, events, stage_ids, url, url_credential, secret, secret_credential, url_hint, enabled, created_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) RETURNING id;

-- name: WebhookSave :exec
UPDATE webhooks SET name = $2, format = $3, events = $4, stage_ids = $5, url = $6, url_credential = $7,
    secret = $8, secret_credential = $9, url_hint = $10, enabled = $11
WHERE id = $1;

-- name: WebhookFind :one
SELECT * FROM webhooks WHERE space_id = @space_id AND (id = @id OR name = @name);

-- name: WebhooksList :many
SELECT * FROM webhooks WHERE space_id = @space_id AND id > @after_id ORDER BY id LIMIT @max_rows;

-- name: WebhooksEnabled :many
SELECT id, events, stage_ids FROM webhooks WHERE space_id = $1 AND enabled;

-- name: WebhookCount :one
SELECT count(*) FROM webhooks WHERE space_id = $1;

-- name: WebhookDelete :exec
DELETE FROM webhooks WHERE id = $1;

-- name: WebhookURLsSealed :many
SELECT id, url AS sealed FROM webhooks WHERE url IS NOT NULL;

-- name: WebhookURLReseal :execrows
UPDATE webhooks SET url = @fresh WHERE id = @id AND url = @stale;

-- name: WebhookSecretsSealed :many
SELECT id, secret AS sealed FROM webhooks WHERE secret IS NOT NULL;

-- name: WebhookSecretReseal :execrows
UPDATE webhooks SET secret = @fresh WHERE id = @id AND secret = @stale;
