-- name: UserGet :one
SELECT * FROM users WHERE id = $1;

-- name: UserGetByEmail :one
SELECT * FROM users WHERE lower(email) = lower(@email);

-- name: UserCreate :one
INSERT INTO users (email, name, instance_admin, created_at) VALUES ($1, $2, $3, $4) RETURNING *;

-- name: UsersList :many
SELECT * FROM users WHERE id > @after_id ORDER BY id LIMIT @max_rows;

-- name: UserSave :exec
UPDATE users SET email = $2, name = $3, instance_admin = $4, deactivated_at = $5 WHERE id = $1;

-- name: UsersLockActiveAdmins :many
-- Two admins who demote each other at once take turns here, so the second sees that they are the last.
SELECT id FROM users WHERE instance_admin AND deactivated_at IS NULL ORDER BY id FOR NO KEY UPDATE;
