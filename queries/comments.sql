-- name: CommentCreate :one
INSERT INTO comments (task_id, body, actor, created_at) VALUES ($1, $2, $3, $4) RETURNING *;

-- name: CommentGet :one
SELECT c.* FROM comments c JOIN tasks t ON t.id = c.task_id WHERE t.space_id = $1 AND c.id = $2;

-- name: CommentDelete :exec
DELETE FROM comments WHERE id = $1;

-- name: CommentSizes :many
-- A text's length is known without reading it. The branches keep each direction on the index.
SELECT id, octet_length(body)::integer AS size FROM (
    (SELECT a.* FROM comments a WHERE a.task_id = @task_id AND a.id > @after_id AND NOT @newest_first::boolean ORDER BY a.id LIMIT @max_rows)
    UNION ALL
    (SELECT b.* FROM comments b WHERE b.task_id = @task_id AND b.id < @before_id AND @newest_first ORDER BY b.id DESC LIMIT @max_rows)) c
ORDER BY CASE WHEN @newest_first THEN -id ELSE id END;

-- name: CommentsGet :many
SELECT * FROM comments WHERE id = ANY(@ids::bigint[]) ORDER BY CASE WHEN @newest_first::boolean THEN -id ELSE id END;
