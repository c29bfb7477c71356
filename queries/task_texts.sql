-- name: TaskTextCreate :exec
INSERT INTO task_texts (task_id, title, description) VALUES ($1, $2, $3);

-- name: TaskTextUpdate :exec
UPDATE task_texts SET title = coalesce(sqlc.narg(title), title), description = coalesce(sqlc.narg(description), description)
WHERE task_id = @task_id;
