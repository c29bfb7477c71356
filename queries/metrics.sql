-- Each of these reads an index or a table that holds only what is current.

-- name: MetricsActiveLeases :many
SELECT state, count(*) AS leases, min(greatest(created_at, stopped_at, deferred_until))::timestamptz AS oldest
FROM leases WHERE ended_at IS NULL GROUP BY state;

-- name: MetricsEndedLeases :many
SELECT state, count(*) AS leases FROM leases WHERE ended_at > @since::timestamptz GROUP BY state;

-- name: MetricsHeldTasks :many
SELECT (hold ->> 'cause')::text AS cause, count(*) AS tasks FROM tasks
WHERE hold IS NOT NULL AND resolution IS NULL AND archived_at IS NULL GROUP BY 1;

-- name: MetricsBacklog :one
SELECT count(*) AS outbox_depth, coalesce(extract(epoch FROM now() - min(queued_at)), 0)::float8 AS outbox_seconds,
    (SELECT count(*) FROM webhook_deliveries WHERE state = 'pending') AS pending_deliveries
FROM outbox;
