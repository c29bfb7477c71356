-- name: ImageGet :one
SELECT * FROM images WHERE space_id = $1 AND id = $2;

-- name: ImagesCalled :many
-- An id or a ref finds at most one; a name may find more, and two are enough to tell.
SELECT * FROM images WHERE space_id = @space_id AND (id = @id OR ref = @text OR name = @text)
ORDER BY id = @id DESC, ref = @text DESC LIMIT 2;

-- name: ImageRegister :one
-- The update changes nothing: it is there so that the existing row is returned.
INSERT INTO images (space_id, ref, name, description, deprecated, created_at) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (space_id, ref) DO UPDATE SET ref = images.ref
RETURNING *;

-- name: ImagesList :many
SELECT * FROM images WHERE space_id = @space_id AND id > @after_id ORDER BY id LIMIT @max_rows;

-- name: ImageSave :exec
UPDATE images SET name = $2, description = $3, deprecated = $4 WHERE id = $1;

-- name: ImageDelete :exec
DELETE FROM images WHERE id = $1;
