-- name: ImageGet :one
SELECT * FROM images WHERE space_id = $1 AND id = $2;
