-- name: IdempotencyKeyCreate :exec
INSERT INTO idempotency_keys (owner, key, request_digest, sealed_result, created_at) VALUES ($1, $2, $3, $4, $5);

-- name: IdempotencyKeyGet :one
SELECT * FROM idempotency_keys WHERE owner = $1 AND key = $2;

-- name: IdempotencyKeysExpire :exec
DELETE FROM idempotency_keys WHERE created_at < @before;
