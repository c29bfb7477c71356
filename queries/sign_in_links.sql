-- name: SignInLinkCreate :exec
WITH expired AS (DELETE FROM sign_in_links old WHERE old.user_id = @user_id AND old.expires_at <= @now)
INSERT INTO sign_in_links (token_hash, user_id, expires_at) VALUES (@token_hash, @user_id, @expires_at);

-- name: SignInLinkUser :one
SELECT u.* FROM sign_in_links l JOIN users u ON u.id = l.user_id
WHERE l.token_hash = @token_hash AND l.expires_at > @now AND u.deactivated_at IS NULL;

-- name: SignInLinkUse :one
DELETE FROM sign_in_links WHERE token_hash = @token_hash AND expires_at > @now RETURNING user_id;
