-- name: CheckFind :one
SELECT * FROM checks WHERE space_id = @space_id AND (id = @id OR code = @code);

-- name: CheckCreate :one
INSERT INTO checks (space_id, code, name, people_only, pool_ids, created_at) VALUES ($1, $2, $3, $4, $5, $6) RETURNING *;

-- name: ChecksList :many
SELECT * FROM checks WHERE space_id = @space_id AND id > @after_id ORDER BY id LIMIT @max_rows;

-- name: CheckSave :exec
UPDATE checks SET name = $2, people_only = $3, pool_ids = $4 WHERE id = $1;

-- name: CheckClassifierVersionIDs :many
SELECT v.id FROM workers w JOIN worker_versions v ON v.worker_id = w.id
WHERE w.space_id = @space_id AND v.state = 'ready' AND v.spec -> 'output' -> 'checks' -> @code::text IS NOT NULL ORDER BY v.id;

-- name: CheckDelete :exec
DELETE FROM checks WHERE id = $1;
