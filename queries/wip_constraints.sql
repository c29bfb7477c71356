-- name: WIPConstraintsOf :many
SELECT * FROM wip_constraints WHERE workflow_id = $1 ORDER BY id;

-- name: WIPConstraintCreate :one
INSERT INTO wip_constraints (space_id, workflow_id, stage_ids, max_tasks, created_at) VALUES ($1, $2, $3, $4, $5) RETURNING *;

-- name: WIPConstraintGet :one
SELECT * FROM wip_constraints WHERE space_id = $1 AND id = $2;

-- name: WIPConstraintsList :many
SELECT * FROM wip_constraints
WHERE space_id = @space_id AND workflow_id = coalesce(sqlc.narg(workflow_id), workflow_id) AND id > @after_id
ORDER BY id LIMIT @max_rows;

-- name: WIPConstraintSave :exec
UPDATE wip_constraints SET stage_ids = $2, max_tasks = $3 WHERE id = $1;

-- name: WIPConstraintDelete :exec
DELETE FROM wip_constraints WHERE id = $1;
