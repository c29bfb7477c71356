-- name: LeasePulseRecord :one
-- Says whether this beat is one of the few that the lease's Temporal workflow is told of.
INSERT INTO lease_pulses AS b (lease_id, beat_at, forwarded_at, progress)
VALUES (@lease_id, @now, @first_forwarded_at, sqlc.narg(progress))
ON CONFLICT (lease_id) DO UPDATE SET beat_at = excluded.beat_at, progress = coalesce(excluded.progress, b.progress),
    forwarded_at = CASE WHEN b.forwarded_at < @forward_if_before::timestamptz THEN excluded.beat_at ELSE b.forwarded_at END
RETURNING (forwarded_at = beat_at)::boolean AS forward;
