-- name: WorkerVersionGet :one
SELECT * FROM worker_versions WHERE space_id = $1 AND id = $2;

-- name: WorkerVersionSpace :one
SELECT space_id FROM worker_versions WHERE id = $1;

-- name: WorkerVersionCreate :one
INSERT INTO worker_versions (space_id, worker_id, number, state, spec, image_ids, skill_version_ids, millicpus, forked_from_id, created_at)
VALUES (@space_id, @worker_id, (SELECT coalesce(max(v.number), 0) + 1 FROM worker_versions v WHERE v.worker_id = @worker_id),
    'draft', @spec, @image_ids, @skill_version_ids, @millicpus, @forked_from_id, @created_at)
RETURNING *;

-- name: WorkerVersionSizes :many
-- A worker id of zero means every worker, and an empty state every state.
SELECT v.id, v.spec_bytes AS size FROM worker_versions v
WHERE v.space_id = @space_id AND v.id < @before_id
    AND (@worker_id::bigint = 0 OR v.worker_id = @worker_id) AND (@state::text = '' OR v.state = @state)
ORDER BY v.id DESC LIMIT @max_rows;

-- name: WorkerVersionsGet :many
SELECT sqlc.embed(v), sqlc.embed(w) FROM worker_versions v JOIN workers w ON w.id = v.worker_id
WHERE v.id = ANY(@ids::bigint[]) ORDER BY v.id DESC;

-- name: WorkerVersionEdit :one
UPDATE worker_versions SET spec = $2, image_ids = $3, skill_version_ids = $4, millicpus = $5
WHERE id = $1 AND state = 'draft' RETURNING *;

-- name: WorkerVersionAdvance :one
UPDATE worker_versions SET state = @state, published_at = coalesce(published_at, @now::timestamptz) WHERE id = @id RETURNING *;

-- name: WorkerVersionDelete :exec
DELETE FROM worker_versions WHERE id = $1 AND state = 'draft';

-- name: WorkerVersionUsingImage :one
SELECT w.key, v.number FROM worker_versions v JOIN workers w ON w.id = v.worker_id
WHERE v.image_ids @> ARRAY[@image_id::bigint] ORDER BY v.number DESC LIMIT 1;

-- name: WorkerVersionCarryingSkills :one
-- An empty state means every state.
SELECT w.key, v.number FROM worker_versions v JOIN workers w ON w.id = v.worker_id
WHERE v.skill_version_ids && @skill_version_ids::bigint[] AND (@state::text = '' OR v.state = @state)
ORDER BY v.number DESC LIMIT 1;

-- name: WorkerVersionsNewestReady :many
SELECT sqlc.embed(v), sqlc.embed(w) FROM workers w JOIN worker_versions v ON v.id = (
    SELECT r.id FROM worker_versions r WHERE r.worker_id = w.id AND r.state = 'ready' ORDER BY r.number DESC LIMIT 1)
WHERE w.space_id = $1;
