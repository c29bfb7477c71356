-- name: CommentCreate :one
INSERT INTO comments (task_id, body, actor, created_at) VALUES ($1, $2, $3, $4) RETURNING *;

-- name: CommentGet :one
SELECT c.* FROM comments c JOIN tasks t ON t.id = c.task_id WHERE t.space_id = $1 AND c.id = $2;

-- name: CommentDelete :exec
DELETE FROM comments WHERE id = $1;

-- name: CommentsList :many
SELECT * FROM comments WHERE task_id = @task_id AND id > @after_id ORDER BY id LIMIT @max_rows;
