-- name: InboundSecretsSealed :many
SELECT id, secret AS sealed FROM inbound_sources;

-- name: InboundSecretReseal :execrows
UPDATE inbound_sources SET secret = @fresh WHERE id = @id AND secret = @stale;
