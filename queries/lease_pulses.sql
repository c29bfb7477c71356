-- name: LeasePulsesRecord :many
-- Gives the few leases whose Temporal workflows are to be told of this beat.
WITH recorded AS (
    INSERT INTO lease_pulses AS b (lease_id, beat_at, forwarded_at, progress)
    SELECT unnest(@lease_ids::bigint[]), @now, unnest(@dispatched_at::timestamptz[]), nullif(unnest(@progress::text[]), '')
    ON CONFLICT (lease_id) DO UPDATE SET beat_at = excluded.beat_at, progress = coalesce(excluded.progress, b.progress),
        forwarded_at = CASE WHEN b.forwarded_at < @forward_if_before::timestamptz THEN excluded.beat_at ELSE b.forwarded_at END
    RETURNING lease_id, forwarded_at = beat_at AS forward
)
SELECT lease_id FROM recorded WHERE forward;
