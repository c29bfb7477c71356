-- name: LLMTokenCreate :one
INSERT INTO llm_tokens (provider_id, name, sealed, limit_micro_usd, limit_period, created_at) VALUES ($1, $2, $3, $4, $5, $6)
RETURNING *;

-- name: LLMTokenOwner :one
SELECT p.space_id FROM llm_tokens t JOIN llm_providers p ON p.id = t.provider_id WHERE t.id = $1;

-- name: LLMTokenLock :one
-- Space zero is the instance.
SELECT t.* FROM llm_tokens t JOIN llm_providers p ON p.id = t.provider_id
WHERE coalesce(p.space_id, 0) = @space_id::bigint AND t.id = @id
FOR NO KEY UPDATE OF t;

-- name: LLMTokenSave :exec
UPDATE llm_tokens SET name = $2, sealed = $3, limit_micro_usd = $4, limit_period = $5, released_at = $6, revoked_at = $7
WHERE id = $1;

-- name: LLMTokenStandings :many
-- A registration's tokens, with what decides whether each can be served. Periods are UTC's.
SELECT sqlc.embed(t), coalesce(served.turn, 0)::bigint AS last_turn, served.created_at AS last_served_at,
    (SELECT coalesce(sum(d.micro_usd), 0) FROM daily_usage d
        WHERE d.llm_token_id = t.id AND d.day >= date_trunc(t.limit_period, @now::timestamptz, 'UTC'))::bigint AS spent_micro_usd,
    ARRAY(SELECT DISTINCT u.space_id FROM lease_usage u
        WHERE u.unpriced AND u.llm_token_id = t.id
            AND u.reported_at >= greatest(date_trunc(t.limit_period, @now::timestamptz, 'UTC'), t.released_at))::bigint[] AS unpriced_in
FROM llm_tokens t
LEFT JOIN lease_usage served ON served.llm_token_id = t.id
    AND served.turn = (SELECT max(u.turn) FROM lease_usage u WHERE u.llm_token_id = t.id)
WHERE t.provider_id = @provider_id AND (t.revoked_at IS NULL OR @with_revoked::boolean)
ORDER BY t.id;

-- name: LLMTokensSealed :many
SELECT id, sealed FROM llm_tokens WHERE revoked_at IS NULL;

-- name: LLMTokenReseal :execrows
UPDATE llm_tokens SET sealed = @fresh WHERE id = @id AND sealed = @stale;
