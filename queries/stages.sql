-- name: StageGet :one
SELECT sqlc.embed(s), w.key AS workflow_key, w.auto_advance_enabled,
    EXISTS (SELECT FROM repositories r WHERE r.workflow_id = w.id) AS has_repository
FROM stages s JOIN workflows w ON w.id = s.workflow_id WHERE s.space_id = $1 AND s.id = $2;

-- name: StageIDsByKey :many
SELECT id FROM stages
WHERE space_id = @space_id AND key = @key AND workflow_id = coalesce(sqlc.narg(workflow_id), workflow_id);

-- name: StageFirstID :one
SELECT id FROM stages WHERE workflow_id = $1 AND archived_at IS NULL ORDER BY position, id LIMIT 1;

-- name: StageCreate :one
INSERT INTO stages (space_id, workflow_id, key, name, position, reentry_limit, abandoned_work_detection)
VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING *;

-- name: StagesOfWorkflows :many
SELECT * FROM stages WHERE workflow_id = ANY(@ids::bigint[]) ORDER BY workflow_id, position;

-- name: StagesList :many
SELECT * FROM stages WHERE space_id = @space_id AND workflow_id = coalesce(sqlc.narg(workflow_id), workflow_id)
ORDER BY workflow_id, position LIMIT @max_rows OFFSET @skip::bigint;

-- name: StageIDsIn :many
SELECT id FROM stages WHERE space_id = @space_id AND workflow_id = coalesce(sqlc.narg(workflow_id), workflow_id)
ORDER BY workflow_id, position;

-- name: StageSave :exec
UPDATE stages SET name = $2, reentry_limit = $3, abandoned_work_detection = $4, archived_at = $5 WHERE id = $1;

-- name: StagesRenumber :exec
UPDATE stages SET position = array_position(@ids::bigint[], id)
WHERE id = ANY(@ids::bigint[]) AND position <> array_position(@ids::bigint[], id);

-- name: StageDelete :exec
DELETE FROM stages WHERE id = $1;

-- name: StageKeyAfter :one
SELECT key FROM stages WHERE workflow_id = $1 AND position > $2 AND archived_at IS NULL ORDER BY position LIMIT 1;
