-- name: OutboxPut :exec
INSERT INTO outbox AS o (kind, subject_id, needs_start, signal, urgent, lingers_until)
SELECT m ->> 'kind', (m ->> 'subject_id')::bigint, (m ->> 'needs_start')::boolean, m ->> 'signal', (m ->> 'urgent')::boolean,
    CASE WHEN (m ->> 'lingers')::boolean THEN now() + interval '1 second' ELSE '-infinity' END
FROM jsonb_array_elements(@messages::jsonb) m
-- In one order, so that a transaction and a batch of heartbeats cannot deadlock.
ORDER BY 1, 2
ON CONFLICT (kind, subject_id) DO UPDATE SET needs_start = o.needs_start OR excluded.needs_start,
    signal = excluded.signal, urgent = o.urgent OR excluded.urgent,
    lingers_until = least(nullif(o.lingers_until, '-infinity'), excluded.lingers_until), revision = DEFAULT, not_before = DEFAULT;

-- name: OutboxNext :many
SELECT kind, subject_id, needs_start, signal, revision FROM outbox
WHERE not_before <= now() AND (needs_start OR lingers_until <= now())
ORDER BY urgent DESC, revision LIMIT @max_rows;

-- name: OutboxRemove :execrows
-- A row that a transaction is merging into is left alone: its revision is about to change.
DELETE FROM outbox WHERE (kind, subject_id) IN (
    SELECT o.kind, o.subject_id FROM outbox o
    WHERE o.urgent = ANY('{true,false}') AND o.revision = ANY(@revisions::bigint[]) FOR UPDATE SKIP LOCKED);

-- name: OutboxStarted :exec
-- For rows that were merged into while their start was being sent.
UPDATE outbox SET needs_start = false WHERE (kind, subject_id) IN (
    SELECT o.kind, o.subject_id FROM outbox o
    WHERE o.kind = @kind AND o.subject_id = ANY(@subject_ids::bigint[]) FOR UPDATE SKIP LOCKED);

-- name: OutboxPostpone :exec
UPDATE outbox SET not_before = now() + interval '1 second' WHERE kind = $1 AND subject_id = $2;
