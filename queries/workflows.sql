-- name: WorkflowFind :one
SELECT * FROM workflows WHERE space_id = @space_id AND (id = @id OR key = @key);

-- name: WorkflowCreate :one
INSERT INTO workflows (space_id, key, name, auto_advance_enabled, created_at) VALUES ($1, $2, $3, $4, $5) RETURNING *;

-- name: WorkflowsList :many
SELECT * FROM workflows WHERE space_id = @space_id AND id > @after_id ORDER BY id LIMIT @max_rows;

-- name: WorkflowSave :exec
UPDATE workflows SET name = $2, auto_advance_enabled = $3 WHERE id = $1;

-- name: WorkflowDelete :exec
DELETE FROM workflows WHERE id = $1;
