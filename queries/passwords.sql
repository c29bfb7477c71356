-- name: PasswordGet :one
SELECT hash FROM passwords WHERE user_id = $1;

-- name: PasswordSet :exec
INSERT INTO passwords (user_id, hash) VALUES ($1, $2) ON CONFLICT (user_id) DO UPDATE SET hash = excluded.hash;

-- name: PasswordDelete :exec
DELETE FROM passwords WHERE user_id = $1;
