-- name: APITokenCreate :one
INSERT INTO api_tokens (name, token_hash, user_id, pool_id, created_at) VALUES ($1, $2, $3, $4, $5) RETURNING *;

-- name: APITokenUser :one
SELECT u.* FROM api_tokens t JOIN users u ON u.id = t.user_id WHERE t.token_hash = $1 AND u.deactivated_at IS NULL;

-- name: APITokenPool :one
SELECT p.* FROM api_tokens t JOIN pools p ON p.id = t.pool_id WHERE t.token_hash = $1;

-- name: APITokenOwner :one
SELECT t.user_id, p.space_id FROM api_tokens t LEFT JOIN pools p ON p.id = t.pool_id WHERE t.id = $1;

-- name: APITokensList :many
SELECT * FROM api_tokens WHERE (user_id = sqlc.narg(user_id) OR pool_id = sqlc.narg(pool_id)) AND id > @after_id
ORDER BY id LIMIT @max_rows;

-- name: APITokenDelete :exec
DELETE FROM api_tokens WHERE id = $1;

-- name: APITokensDeleteOf :exec
DELETE FROM api_tokens WHERE user_id = @user_id::bigint;
