-- name: CheckResultSet :one
INSERT INTO check_results (task_id, space_id, code, state, summary, actor, updated_at) VALUES ($1, $2, $3, $4, $5, $6, $7)
ON CONFLICT (task_id, code) DO UPDATE
SET state = excluded.state, summary = excluded.summary, actor = excluded.actor, updated_at = excluded.updated_at
RETURNING *;

-- name: CheckResultStates :many
SELECT code, state FROM check_results WHERE task_id = $1;

-- name: CheckResultsList :many
SELECT sqlc.embed(r), c.id AS check_id, c.name
FROM check_results r JOIN checks c ON c.space_id = r.space_id AND c.code = r.code
WHERE r.task_id = @task_id AND c.id > @after_id ORDER BY c.id LIMIT @max_rows;
