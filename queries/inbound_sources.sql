-- name: InboundSourceCreate :one
INSERT INTO inbound_sources (space_id, key, scheme, secret, created_at) VALUES ($1, $2, $3, $4, $5) RETURNING *;

-- name: InboundSourceFind :one
SELECT * FROM inbound_sources WHERE space_id = @space_id AND (id = @id OR key = @key);

-- name: InboundSourceAt :one
SELECT i.* FROM inbound_sources i JOIN spaces s ON s.id = i.space_id WHERE s.key = upper(@space_key::text) AND i.key = @key;

-- name: InboundSourcesList :many
SELECT * FROM inbound_sources WHERE space_id = @space_id AND id > @after_id ORDER BY id LIMIT @max_rows;

-- name: InboundSourceUpdate :exec
UPDATE inbound_sources SET scheme = $2, secret = $3 WHERE id = $1;

-- name: InboundSourceDelete :exec
DELETE FROM inbound_sources WHERE id = $1;
