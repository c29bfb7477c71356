-- name: LeaseTranscriptAppend :exec
INSERT INTO lease_transcripts (lease_id, attempt, seq, start_offset, end_offset, entries) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT DO NOTHING;

-- name: LeaseTranscriptDropMiddle :exec
DELETE FROM lease_transcripts
WHERE lease_id = @lease_id AND start_offset >= @head_end AND end_offset > @head_end AND end_offset <= @tail_start;

-- name: LeaseTranscriptLast :one
SELECT attempt, seq, end_offset FROM lease_transcripts WHERE lease_id = $1 ORDER BY attempt DESC, seq DESC LIMIT 1;

-- name: LeaseTranscriptRead :many
-- Gives about max_bytes of what follows the offset, whether or not a stretch was dropped there.
SELECT t.start_offset, t.end_offset, t.entries FROM lease_transcripts t
WHERE t.lease_id = @lease_id AND t.end_offset > @after_offset AND t.end_offset <= sqlc.arg(max_bytes)::bigint + (
    SELECT min(f.end_offset) FROM lease_transcripts f WHERE f.lease_id = @lease_id AND f.end_offset > @after_offset)
ORDER BY t.end_offset;
