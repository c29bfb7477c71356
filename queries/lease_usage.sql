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

-- name: LeaseUsageTotal :one
-- Of a lease or of a task. The other id is zero.
SELECT coalesce(sum(input_tokens), 0)::bigint AS input_tokens, coalesce(sum(output_tokens), 0)::bigint AS output_tokens,
    coalesce(sum(cache_read_tokens), 0)::bigint AS cache_read_tokens, coalesce(sum(cache_write_tokens), 0)::bigint AS cache_write_tokens,
    coalesce(sum(micro_usd), 0)::bigint AS micro_usd, coalesce(bool_or(unpriced), false)::boolean AS unpriced
FROM lease_usage WHERE lease_id = @lease_id OR task_id = @task_id::bigint;

-- name: LeaseUsageUnpriced :one
-- A dispatch of a named model that has usage with no known price, and that belongs to the lease, to
-- the task, or to the space since a time. An id of zero, or a null time, matches nothing.
SELECT sqlc.embed(u), l.pool_id, (v.spec ->> 'llm_vendor')::text AS vendor, (v.spec ->> 'model')::text AS model
FROM lease_usage u JOIN leases l ON l.id = u.lease_id JOIN worker_versions v ON v.id = l.worker_version_id
WHERE u.unpriced AND v.spec ->> 'llm_vendor' IS NOT NULL AND v.spec ->> 'model' IS NOT NULL
    AND (u.lease_id = @lease_id OR u.task_id = @task_id::bigint OR (u.space_id = @space_id AND u.reported_at >= sqlc.narg(since)::timestamptz))
ORDER BY u.reported_at LIMIT 1;

-- name: LeasesSpending :many
-- The space's working leases that are agents' or have reported usage. A task id of zero means any subject.
SELECT l.* FROM pools p JOIN leases l ON l.pool_id = p.id AND l.holds_room
WHERE p.space_id = @space_id AND (@task_id::bigint = 0 OR l.task_id = @task_id)
    AND l.state IN ('dispatched', 'running', 'paused', 'cancelling')
    AND (p.worker_kind = 'Agent' OR EXISTS (SELECT FROM lease_usage u WHERE u.lease_id = l.id))
ORDER BY l.id;
