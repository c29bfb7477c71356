-- name: LeaseUsageServe :exec
INSERT INTO lease_usage (lease_id, attempt, space_id, task_id, llm_token_id, created_at) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (lease_id, attempt) DO UPDATE SET llm_token_id = excluded.llm_token_id, turn = excluded.turn, created_at = excluded.created_at;

-- name: LeaseUsageGet :one
SELECT * FROM lease_usage WHERE lease_id = $1 AND attempt = $2;

-- name: LeaseUsageSave :exec
INSERT INTO lease_usage (lease_id, attempt, space_id, task_id, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens,
    micro_usd, unpriced, created_at, reported_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, @now, @now)
ON CONFLICT (lease_id, attempt) DO UPDATE SET input_tokens = excluded.input_tokens, output_tokens = excluded.output_tokens,
    cache_read_tokens = excluded.cache_read_tokens, cache_write_tokens = excluded.cache_write_tokens,
    micro_usd = excluded.micro_usd, unpriced = excluded.unpriced, reported_at = excluded.reported_at;
