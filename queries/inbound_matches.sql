-- name: InboundMatchCreate :exec
INSERT INTO inbound_matches (space_id, delivery_id, rule_id, action, state, reason, task_id, pool_id, created_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9);

-- name: InboundMatchGet :one
SELECT sqlc.embed(m), t.key AS task_key FROM inbound_matches m LEFT JOIN tasks t ON t.id = m.task_id
WHERE m.space_id = $1 AND m.id = $2;

-- name: InboundMatchesOf :many
SELECT sqlc.embed(m), t.key AS task_key FROM inbound_matches m LEFT JOIN tasks t ON t.id = m.task_id
WHERE m.delivery_id = ANY(@delivery_ids::bigint[]) ORDER BY m.id;

-- name: InboundQueueList :many
-- Run it with a plan made for its values, which drops the filters that are not given.
SELECT sqlc.embed(m), t.key AS task_key FROM inbound_matches m LEFT JOIN tasks t ON t.id = m.task_id
WHERE m.state = 'queued' AND m.space_id = @space_id AND m.id > @after_id
    AND (@task_id::bigint = 0 OR m.task_id = @task_id) AND (@pool_id::bigint = 0 OR m.pool_id = @pool_id)
ORDER BY m.id LIMIT @max_rows;

-- name: InboundQueueTurns :many
-- The oldest match of each pool that has no active lease on the task.
SELECT min(m.id)::bigint AS id, m.pool_id::bigint AS pool_id FROM inbound_matches m
WHERE m.state = 'queued' AND m.task_id = @task_id::bigint
GROUP BY m.pool_id
HAVING NOT EXISTS (SELECT FROM leases l
    WHERE l.subject_kind = 'task' AND l.subject_id = @task_id AND l.pool_id = m.pool_id AND l.ended_at IS NULL)
ORDER BY 1;

-- name: InboundMatchEnd :exec
UPDATE inbound_matches SET state = $2, reason = $3, lease_id = $4 WHERE id = $1 AND state = 'queued';

-- name: InboundQueueFail :exec
UPDATE inbound_matches SET state = 'failed', reason = @reason::text
WHERE state = 'queued' AND task_id = @task_id::bigint AND pool_id = @pool_id::bigint;
