-- name: StageGet :one
SELECT sqlc.embed(s), w.key AS workflow_key, w.auto_advance_enabled
FROM stages s JOIN workflows w ON w.id = s.workflow_id WHERE s.space_id = $1 AND s.id = $2;

-- name: StageIDsByKey :many
SELECT id FROM stages
WHERE space_id = @space_id AND key = @key AND workflow_id = coalesce(sqlc.narg(workflow_id), workflow_id);

-- name: StageFirstID :one
SELECT id FROM stages WHERE workflow_id = $1 AND archived_at IS NULL ORDER BY position, id LIMIT 1;
