-- name: FirstAdminLock :exec
-- Servers that start together on an empty database must make one admin between them.
SELECT pg_advisory_xact_lock(hashtext('cadence first admin'));

-- name: FirstAdminGet :one
SELECT * FROM users WHERE instance_admin AND deactivated_at IS NULL ORDER BY id LIMIT 1;

-- name: FirstAdminTokenKeep :exec
UPDATE instance SET admin_token = $1;
