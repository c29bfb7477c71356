-- name: WorkerFind :one
SELECT * FROM workers WHERE space_id = @space_id AND (id = @id OR key = @key);

-- name: WorkerRegister :one
-- The update changes nothing: it is there so that the existing row is returned.
INSERT INTO workers (space_id, kind, key, name, description, created_at) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (space_id, key) DO UPDATE SET key = workers.key
RETURNING *;

-- name: WorkersList :many
SELECT * FROM workers WHERE space_id = @space_id AND id > @after_id ORDER BY id LIMIT @max_rows;

-- name: WorkerSave :exec
UPDATE workers SET key = $2, name = $3, description = $4 WHERE id = $1;

-- name: WorkerDelete :exec
DELETE FROM workers WHERE id = $1;

-- name: WorkerHasLeases :one
-- A range in index order, for the same reason as in PoolHasLeases.
SELECT EXISTS (SELECT FROM worker_versions v WHERE v.worker_id = $1
    AND v.id = (SELECT l.worker_version_id FROM leases l WHERE l.worker_version_id >= v.id ORDER BY l.worker_version_id LIMIT 1));

-- name: WorkersAtWork :many
-- Each pool, version and worker that has an active lease. It starts from the space's active leases,
-- since a pool's or a version's own leases are mostly history.
SELECT DISTINCT l.pool_id, l.worker_version_id, v.worker_id
FROM leases l JOIN worker_versions v ON v.id = l.worker_version_id
WHERE l.space_id = $1 AND l.ended_at IS NULL;
