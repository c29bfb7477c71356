-- name: LeaseLogAppend :exec
INSERT INTO lease_logs (lease_id, attempt, seq, start_offset, end_offset, body, final) VALUES ($1, $2, $3, $4, $5, $6, $7)
ON CONFLICT DO NOTHING;

-- name: LeaseLogDropMiddle :exec
DELETE FROM lease_logs WHERE lease_id = @lease_id AND start_offset >= @head_end AND end_offset > @head_end AND end_offset <= @tail_start;

-- name: LeaseLogRead :many
-- Gives about max_bytes of what follows the offset, whether or not a stretch was dropped there.
SELECT g.start_offset, g.end_offset, g.body FROM lease_logs g
WHERE g.lease_id = @lease_id AND g.end_offset > @after_offset AND g.end_offset <= sqlc.arg(max_bytes)::bigint + (
    SELECT min(f.end_offset) FROM lease_logs f WHERE f.lease_id = @lease_id AND f.end_offset > @after_offset)
ORDER BY g.end_offset;

-- name: LeaseLogLast :one
SELECT attempt, seq, end_offset, final FROM lease_logs WHERE lease_id = $1 ORDER BY attempt DESC, seq DESC LIMIT 1;
