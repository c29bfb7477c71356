-- name: LeasePulsesRecord :many
-- Gives each lease that is still at the dispatch with that nonce, and records a beat for those that
-- are working. The few whose Temporal workflows are to be told of it have forward set.
WITH beating AS (
    SELECT l.id, l.token_nonce, l.state, l.dispatched_at, l.expires_at, beat.progress
    FROM (SELECT unnest(@lease_ids::bigint[]) AS id, unnest(@nonces::text[]) AS nonce, unnest(@progress::text[]) AS progress) beat
    JOIN leases l ON l.id = beat.id AND l.token_nonce = beat.nonce
), recorded AS (
    INSERT INTO lease_pulses AS b (lease_id, beat_at, forwarded_at, progress)
    SELECT id, @now, dispatched_at, nullif(progress, '') FROM beating WHERE state IN ('dispatched', 'running', 'paused', 'cancelling')
    -- In one order, so that two servers cannot deadlock.
    ORDER BY id
    ON CONFLICT (lease_id) DO UPDATE SET beat_at = excluded.beat_at, progress = coalesce(excluded.progress, b.progress),
        forwarded_at = CASE WHEN b.forwarded_at < @forward_if_before::timestamptz THEN excluded.beat_at ELSE b.forwarded_at END
    RETURNING lease_id, forwarded_at = beat_at AS forward
)
SELECT id, token_nonce, state, expires_at, (id IN (SELECT lease_id FROM recorded WHERE forward))::boolean AS forward FROM beating;
