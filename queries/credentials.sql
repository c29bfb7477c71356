-- name: CredentialCreate :one
INSERT INTO credentials (space_id, name, description, sealed, only_spaces, allow_external, created_at, updated_at)
VALUES ($1, $2, $3, $4, $5, $6, @now, @now)
RETURNING *;

-- name: CredentialOwner :one
SELECT space_id FROM credentials WHERE id = $1;

-- name: CredentialFind :one
-- Space zero is the instance. A name means the live credential, or failing that the newest.
SELECT * FROM credentials
WHERE coalesce(space_id, 0) = @space_id::bigint AND (id = @id OR name = @name)
ORDER BY revoked_at IS NULL DESC, id DESC
LIMIT 1;

-- name: CredentialLock :one
SELECT * FROM credentials WHERE id = $1 FOR UPDATE;

-- name: CredentialSave :exec
UPDATE credentials SET description = $2, sealed = $3, only_spaces = $4, allow_external = $5, updated_at = $6, revoked_at = $7
WHERE id = $1;

-- name: CredentialsList :many
-- The owner's own, and the instance's live ones that it may use. Space zero is the instance.
SELECT * FROM credentials
WHERE coalesce(space_id, 0) IN (@space_id::bigint, 0) AND id > @after_id
    AND (coalesce(space_id, 0) = @space_id OR (revoked_at IS NULL AND (only_spaces = '{}' OR @space_id = ANY(only_spaces))))
ORDER BY id
LIMIT @max_rows;

-- name: CredentialsResolve :many
-- The live credential that each name means in the space: its own before the instance's.
SELECT DISTINCT ON (name) * FROM credentials
WHERE coalesce(space_id, 0) IN (@space_id::bigint, 0) AND name = ANY(@names::text[]) AND revoked_at IS NULL
    AND (only_spaces = '{}' OR @space_id = ANY(only_spaces))
ORDER BY name, space_id NULLS LAST;

-- name: CredentialsSealed :many
SELECT id, sealed FROM credentials WHERE revoked_at IS NULL;

-- name: CredentialReseal :execrows
UPDATE credentials SET sealed = @fresh WHERE id = @id AND sealed = @stale;

-- name: SharedSpaceKeys :many
SELECT key FROM spaces WHERE id = ANY(@only_spaces::bigint[]) ORDER BY key;
