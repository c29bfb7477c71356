-- name: UserGet :one
SELECT * FROM users WHERE id = $1;

-- name: UserGetByEmail :one
SELECT * FROM users WHERE lower(email) = lower(@email);

-- name: UserCreate :one
INSERT INTO users (email, name, instance_admin, created_at) VALUES ($1, $2, $3, $4) RETURNING *;
