-- name: AttachmentContentCreate :exec
INSERT INTO attachment_contents (attachment_id, content) VALUES ($1, $2);

-- name: AttachmentContentGet :one
SELECT content FROM attachment_contents WHERE attachment_id = $1;
