-- name: SpaceGet :one
SELECT * FROM spaces WHERE id = $1;

-- name: SpaceGetByKey :one
SELECT * FROM spaces WHERE key = upper(@key::text);

-- name: SpaceLock :one
-- The weaker lock lets heartbeats and logs go on inserting rows that refer to the space.
SELECT * FROM spaces WHERE id = $1 FOR NO KEY UPDATE;

-- name: SpaceLockOnly :exec
SELECT FROM spaces WHERE id = $1 FOR NO KEY UPDATE;

-- name: SpaceCreate :one
INSERT INTO spaces (key, name, max_millicpus, default_max_lifetime_seconds, max_unattended_dispatches, created_at,
    task_budget_micro_usd, daily_budget_micro_usd)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING *;

-- name: SpaceSave :exec
UPDATE spaces SET name = $2, max_millicpus = $3, default_max_lifetime_seconds = $4, max_unattended_dispatches = $5, archived_at = $6,
    task_budget_micro_usd = $7, daily_budget_micro_usd = $8
WHERE id = $1;

-- name: SpacesOfUser :many
SELECT sqlc.embed(s), (CASE WHEN u.instance_admin THEN 'admin' ELSE m.role END)::text AS role
FROM users u CROSS JOIN spaces s LEFT JOIN members m ON m.space_id = s.id AND m.user_id = u.id
WHERE u.id = @user_id AND (u.instance_admin OR m.role IS NOT NULL) AND s.id > @after_id ORDER BY s.id LIMIT @max_rows;
