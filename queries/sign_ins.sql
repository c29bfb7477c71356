-- name: SignInCreate :exec
WITH expired AS (DELETE FROM sign_ins old WHERE old.user_id = @user_id AND old.expires_at <= @now)
INSERT INTO sign_ins (token_hash, user_id, expires_at) VALUES (@token_hash, @user_id, @expires_at);

-- name: SignInUser :one
SELECT u.* FROM sign_ins s JOIN users u ON u.id = s.user_id
WHERE s.token_hash = @token_hash AND s.expires_at > @now AND u.deactivated_at IS NULL;

-- name: SignInDelete :exec
DELETE FROM sign_ins WHERE token_hash = $1;

-- name: SignInsDeleteOfUser :exec
WITH links AS (DELETE FROM sign_in_links l WHERE l.user_id = @user_id)
DELETE FROM sign_ins s WHERE s.user_id = @user_id;
