-- name: TaskBranchGet :one
SELECT * FROM task_branches WHERE task_id = $1 AND url = $2;

-- name: TaskBranchSet :exec
-- A branch that has moved on is no longer merged, and one that has not keeps the base that it had.
INSERT INTO task_branches AS b (task_id, url, name, head, base_commit, merged_commit) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (task_id) DO UPDATE
SET url = excluded.url, name = excluded.name, head = excluded.head, base_commit = excluded.base_commit,
    merged_commit = excluded.merged_commit
WHERE (b.url, b.head) <> (excluded.url, excluded.head) OR (b.merged_commit IS NULL AND excluded.merged_commit IS NOT NULL);
