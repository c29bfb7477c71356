-- name: CheckResultSet :one
-- A verdict is for the commit that it names, else the one that its lease checked out, else the branch as last seen.
INSERT INTO check_results (task_id, space_id, code, state, summary, actor, updated_at, commit_id)
VALUES ($1, $2, $3, $4, $5, $6, $7, CASE WHEN $4::text <> 'pending' THEN coalesce(
    sqlc.narg(commit_id)::text,
    (SELECT c.start_commit FROM checkouts c WHERE c.lease_id = @lease_id AND c.attempt = @attempt AND c.task_id = $1),
    (SELECT b.head FROM task_branches b WHERE b.task_id = $1)) END)
ON CONFLICT (task_id, code) DO UPDATE
SET state = excluded.state, summary = excluded.summary, actor = excluded.actor, updated_at = excluded.updated_at,
    commit_id = excluded.commit_id
RETURNING *;

-- name: CheckResultGet :one
SELECT * FROM check_results WHERE task_id = $1 AND code = $2;

-- name: CheckResultStates :many
SELECT code, state FROM check_results WHERE task_id = $1;

-- name: CheckResultsList :many
SELECT sqlc.embed(r), c.id AS check_id, c.name
FROM check_results r JOIN checks c ON c.space_id = r.space_id AND c.code = r.code
WHERE r.task_id = @task_id
    AND CASE WHEN @newest_first::boolean THEN c.id < @before_id ELSE c.id > @after_id END
ORDER BY CASE WHEN @newest_first THEN -c.id ELSE c.id END LIMIT @max_rows;
