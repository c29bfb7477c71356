-- name: DependencyCreate :one
-- Gives the same dependency if it is already there, and no row if a different one is.
INSERT INTO dependencies AS d (task_id, blocker_id, until, from_stage_id) VALUES ($1, $2, $3, $4)
ON CONFLICT (task_id, blocker_id) DO UPDATE SET until = d.until
    WHERE d.until = excluded.until AND d.from_stage_id IS NOT DISTINCT FROM excluded.from_stage_id
RETURNING *;

-- name: DependencyGet :one
SELECT d.* FROM dependencies d JOIN tasks t ON t.id = d.task_id WHERE t.space_id = $1 AND d.id = $2;

-- name: DependencyDelete :exec
DELETE FROM dependencies WHERE id = $1;

-- name: DependenciesOf :many
SELECT d.id, d.until, b.key AS blocker_key, b.resolution, b.archived_at, s.workflow_id AS from_workflow_id, s.position AS from_position
FROM dependencies d JOIN tasks b ON b.id = d.blocker_id LEFT JOIN stages s ON s.id = d.from_stage_id
WHERE d.task_id = $1 ORDER BY d.id;

-- name: DependenciesList :many
SELECT sqlc.embed(d), t.key AS task_key, b.key AS blocker_key, b.resolution
FROM dependencies d JOIN tasks t ON t.id = d.task_id JOIN tasks b ON b.id = d.blocker_id
WHERE (d.task_id = @task_id OR d.blocker_id = @task_id)
    AND CASE WHEN @newest_first::boolean THEN d.id < @before_id ELSE d.id > @after_id END
ORDER BY CASE WHEN @newest_first THEN -d.id ELSE d.id END LIMIT @max_rows;

-- name: DependencyNeighbourIDs :many
SELECT d.blocker_id FROM dependencies d WHERE d.task_id = @id
UNION
SELECT d.task_id FROM dependencies d WHERE d.blocker_id = @id;

-- name: DependencyPathExists :one
WITH RECURSIVE waited_for (id) AS (
    SELECT @from_id::bigint
    UNION
    SELECT d.blocker_id FROM dependencies d JOIN waited_for w ON d.task_id = w.id
)
SELECT EXISTS (SELECT FROM waited_for WHERE id = @to_id::bigint);
