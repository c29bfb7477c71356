-- name: LeaseSecretsPut :exec
INSERT INTO lease_secrets (lease_id, attempt, space_id, sealed) VALUES ($1, $2, $3, $4)
ON CONFLICT (lease_id) DO UPDATE SET attempt = excluded.attempt, sealed = excluded.sealed;

-- name: LeaseSecretsGet :one
SELECT sealed FROM lease_secrets WHERE lease_id = $1 AND attempt = $2;

-- name: LeaseSecretsDropStopped :exec
-- Space zero means every space. Rows that another transaction holds are left for the next time.
DELETE FROM lease_secrets WHERE lease_id IN (
    SELECT s.lease_id FROM lease_secrets s
    WHERE (@space_id::bigint = 0 OR s.space_id = @space_id)
        AND (SELECT l.stopped_at FROM leases l WHERE l.id = s.lease_id) < @stopped_before::timestamptz
    FOR UPDATE SKIP LOCKED);

-- name: LeaseSecretsSealed :many
SELECT lease_id AS id, sealed FROM lease_secrets;

-- name: LeaseSecretsReseal :execrows
UPDATE lease_secrets SET sealed = @fresh WHERE lease_id = @id AND sealed = @stale;

-- name: LeaseLogTail :many
-- At least the last reach bytes of the log, in which a secret that ends in the next chunk could begin.
SELECT right(body, sqlc.arg(reach)::bigint::integer)::text FROM lease_logs
WHERE lease_id = @lease_id AND end_offset > sqlc.arg(end_offset)::bigint - sqlc.arg(reach)::bigint
ORDER BY end_offset;
