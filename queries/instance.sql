-- name: InstanceGet :one
SELECT * FROM instance;

-- name: InstancePulse :exec
-- A gap since the last pulse was an outage, whether of every server or of the database.
UPDATE instance SET
    up_since = CASE WHEN alive_at IS NULL OR alive_at < @outage_if_before::timestamptz THEN @now::timestamptz ELSE up_since END,
    alive_at = @now::timestamptz;
