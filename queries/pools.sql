-- name: PoolFind :one
SELECT * FROM pools WHERE space_id = @space_id AND (id = @id OR name = @name) ORDER BY id = @id DESC LIMIT 1;

-- name: PoolsStop :execrows
UPDATE pools SET paused = true, paused_by_stop = true WHERE space_id = $1 AND NOT paused AND archived_at IS NULL;

-- name: PoolsResume :execrows
UPDATE pools SET paused = false, paused_by_stop = false WHERE space_id = $1 AND paused_by_stop;

-- name: PoolCreate :one
INSERT INTO pools (space_id, name, worker_kind, worker_version_id, runtime, size, debug, max_lifetime_seconds,
    lease_scopes, requires_check, created_at, lease_budget_micro_usd, wait_for_llm_token)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
RETURNING id;

-- name: PoolSave :exec
UPDATE pools SET name = $2, worker_version_id = $3, size = $4, paused = $5, paused_by_stop = $6, debug = $7,
    max_lifetime_seconds = $8, lease_scopes = $9, requires_check = $10, archived_at = $11,
    lease_budget_micro_usd = $12, wait_for_llm_token = $13
WHERE id = $1;

-- name: PoolDelete :exec
DELETE FROM pools WHERE id = $1;

-- name: PoolViews :many
-- An id of zero lists the archived pools, or the others.
SELECT sqlc.embed(p), v.number AS version_number, w.id AS worker_id, w.key AS worker_key, w.name AS worker_name,
    (SELECT count(*) FROM leases u WHERE u.pool_id = p.id AND u.holds_room) AS in_use,
    (SELECT count(*) FROM (SELECT 1 FROM leases q WHERE q.pool_id = p.id AND q.state = 'pending'
        ORDER BY q.priority DESC, q.id LIMIT @max_queued) counted) AS queued
FROM pools p JOIN worker_versions v ON v.id = p.worker_version_id JOIN workers w ON w.id = v.worker_id
WHERE p.space_id = @space_id AND p.id > @after_id
    AND (p.id = @id OR (@id = 0 AND (p.archived_at IS NOT NULL) = @archived::boolean))
ORDER BY p.id LIMIT @max_rows;

-- name: PoolNamesStartingWith :many
SELECT name FROM pools WHERE space_id = @space_id AND starts_with(name, @prefix);

-- name: PoolPinningVersion :one
SELECT name FROM pools WHERE worker_version_id = $1 ORDER BY id LIMIT 1;

-- name: PoolPinningWorker :one
SELECT p.name FROM pools p JOIN worker_versions v ON v.id = p.worker_version_id WHERE v.worker_id = $1 ORDER BY p.id LIMIT 1;

-- name: PoolHasLeases :one
-- A range in index order. Asked for an equal id, the planner would read the table, expecting an early match.
SELECT coalesce((SELECT l.pool_id FROM leases l WHERE l.pool_id >= @id ORDER BY l.pool_id LIMIT 1) = @id, false)::boolean;

-- name: PoolStageIDs :many
SELECT DISTINCT stage_id FROM stage_rules WHERE space_id = @space_id AND pool_id = @pool_id::bigint;
