-- name: RetentionNextLeases :many
SELECT id, ended_at FROM leases
WHERE ended_at < @before::timestamptz
    AND (ended_at, id) > ((SELECT r.ended_at FROM log_retention r), (SELECT r.lease_id FROM log_retention r))
ORDER BY ended_at, id LIMIT @max_rows;

-- name: RetentionPassLease :exec
UPDATE log_retention SET ended_at = $1, lease_id = $2;

-- name: RetentionPruneLogs :exec
-- The last chunk stays and spans the whole log, so that a reader at any offset is given the notice.
WITH last AS (
    SELECT DISTINCT ON (lease_id) lease_id, attempt, seq FROM lease_logs WHERE lease_id = ANY(@lease_ids::bigint[])
    ORDER BY lease_id, attempt DESC, seq DESC
), dropped AS (
    DELETE FROM lease_logs g USING last WHERE g.lease_id = last.lease_id AND (g.attempt, g.seq) <> (last.attempt, last.seq)
)
UPDATE lease_logs g SET start_offset = 0, body = @notice FROM last
WHERE (g.lease_id, g.attempt, g.seq) = (last.lease_id, last.attempt, last.seq);

-- name: RetentionPruneTranscripts :exec
WITH last AS (
    SELECT DISTINCT ON (lease_id) lease_id, attempt, seq FROM lease_transcripts WHERE lease_id = ANY(@lease_ids::bigint[])
    ORDER BY lease_id, attempt DESC, seq DESC
), dropped AS (
    DELETE FROM lease_transcripts t USING last WHERE t.lease_id = last.lease_id AND (t.attempt, t.seq) <> (last.attempt, last.seq)
)
UPDATE lease_transcripts t SET start_offset = 0, entries = @notice FROM last
WHERE (t.lease_id, t.attempt, t.seq) = (last.lease_id, last.attempt, last.seq);

-- name: RetentionPruneInbound :execrows
-- A queued match and an active lease still need their event.
UPDATE inbound_deliveries SET event = '', headers = '{}' WHERE id = ANY(ARRAY(
    SELECT d.id FROM inbound_deliveries d
    WHERE d.event <> '' AND d.received_at < @before AND NOT EXISTS (
        SELECT FROM inbound_matches m LEFT JOIN leases l ON l.id = m.lease_id
        WHERE m.delivery_id = d.id AND (m.state = 'queued' OR (l.id IS NOT NULL AND l.ended_at IS NULL)))
    ORDER BY d.received_at LIMIT @max_rows FOR UPDATE OF d SKIP LOCKED));

-- name: RetentionPruneOutbound :execrows
DELETE FROM webhook_deliveries WHERE id = ANY(ARRAY(
    SELECT d.id FROM webhook_deliveries d WHERE d.state <> 'pending' AND d.last_attempt_at < @before::timestamptz
    ORDER BY d.last_attempt_at LIMIT @max_rows FOR UPDATE SKIP LOCKED));
