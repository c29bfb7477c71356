-- name: AttachmentCreate :one
INSERT INTO attachments (task_id, name, content_type, size, sha256, actor, created_at, version)
VALUES ($1, $2, $3, $4, $5, $6, $7, (SELECT coalesce(max(a.version), 0) + 1 FROM attachments a WHERE a.task_id = $1 AND a.name = $2))
RETURNING *;

-- name: AttachmentGet :one
SELECT a.* FROM attachments a JOIN tasks t ON t.id = a.task_id WHERE t.space_id = $1 AND a.id = $2;

-- name: AttachmentCount :one
SELECT count(*) FROM attachments WHERE task_id = $1;

-- name: AttachmentsList :many
SELECT * FROM attachments WHERE task_id = @task_id
    AND CASE WHEN @newest_first::boolean THEN id < @before_id ELSE id > @after_id END
ORDER BY CASE WHEN @newest_first THEN -id ELSE id END LIMIT @max_rows;

-- name: AttachmentsNewest :many
SELECT DISTINCT ON (name) * FROM attachments WHERE task_id = @task_id AND name = ANY(@names::text[]) ORDER BY name, version DESC;

-- name: AttachmentDelete :exec
DELETE FROM attachments WHERE id = $1;
