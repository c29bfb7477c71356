-- name: LeaseCreate :one
INSERT INTO leases (space_id, pool_id, worker_version_id, runtime, subject_kind, subject_id, task_id, origin, stay,
    priority, created_at, millicpus)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, (SELECT v.millicpus FROM worker_versions v WHERE v.id = $3))
RETURNING *;

-- name: LeaseGet :one
SELECT * FROM leases WHERE id = $1;

-- name: LeasesGet :many
SELECT * FROM leases WHERE id = ANY(@ids::bigint[]);

-- name: LeaseWithSpace :one
SELECT sqlc.embed(l), sqlc.embed(s) FROM leases l JOIN spaces s ON s.id = l.space_id WHERE l.id = $1;

-- name: LeaseSave :exec
-- Takes every column in the table's order, so that a Lease converts to its parameters.
-- Changing the state of a lease that has ended writes a null, which fails the transaction.
UPDATE leases SET worker_version_id = $4, runtime = $5, subject_kind = $6, subject_id = $7, task_id = $8, origin = $9,
    stay = $10, priority = $11, millicpus = $12, created_at = $13,
    state = CASE WHEN ended_at IS NULL OR state = $14 THEN $14 END, holds_place = $15, holds_room = $16,
    waiting_on = $17, waits_noted = $18, attempt = $19, token_nonce = $20, max_lifetime_seconds = $21,
    dispatched_at = $22, expires_at = $23, worker_started_at = $24, claimed_at = $25, cancel_deadline = $26,
    cancel_holder = $27, deferred_until = $28, deferred_seconds = $29, stopped_at = $30, ended_at = $31, reason = $32,
    report_digest = $33, task_workflow_id = $34
WHERE id = $1 AND space_id = $2 AND pool_id = $3;

-- name: LeaseViews :many
SELECT sqlc.embed(l), s.key AS space_key, p.name AS pool_name, t.key AS task_key, b.beat_at, b.progress, r.details
FROM leases l
JOIN spaces s ON s.id = l.space_id
JOIN pools p ON p.id = l.pool_id
LEFT JOIN tasks t ON t.id = l.task_id
LEFT JOIN lease_pulses b ON b.lease_id = l.id
LEFT JOIN lease_reports r ON r.lease_id = l.id AND @with_details::boolean
WHERE l.id = ANY(@ids::bigint[])
ORDER BY l.id DESC;

-- name: LeaseLabels :one
SELECT l.state, l.subject_kind, l.subject_id, s.key AS space_key, p.name AS pool_name, t.key AS task_key
FROM leases l JOIN spaces s ON s.id = l.space_id JOIN pools p ON p.id = l.pool_id LEFT JOIN tasks t ON t.id = l.task_id
WHERE l.id = $1;

-- name: LeaseIDsMatching :many
-- Run it with a plan made for its values, which drops the filters that are not given.
SELECT id FROM leases
WHERE space_id = @space_id AND id < @before_id
    AND (@state::text = '' OR state = @state)
    AND (NOT @active::boolean OR ended_at IS NULL)
    AND (sqlc.narg(task_id)::bigint IS NULL OR (subject_kind = 'task' AND subject_id = sqlc.narg(task_id)))
    AND (sqlc.narg(pool_id)::bigint IS NULL OR pool_id = sqlc.narg(pool_id))
ORDER BY id DESC
LIMIT @max_rows;

-- name: LeasesActiveAt :many
SELECT * FROM leases WHERE subject_kind = $1 AND subject_id = $2 AND ended_at IS NULL ORDER BY id;

-- name: LeasesActiveIn :many
SELECT * FROM leases WHERE space_id = $1 AND ended_at IS NULL ORDER BY id;

-- name: LeasesLatestAt :many
-- Each pool's newest lease at the subject, and all that are active there.
SELECT * FROM leases WHERE id = ANY(ARRAY(
    -- A range in index order. Asked for the greatest id, the planner may walk back through the pool's history.
    SELECT (SELECT l.id FROM leases l
        WHERE l.subject_kind = @subject_kind AND l.subject_id >= @subject_id AND l.subject_id <= @subject_id AND l.pool_id = pool
        ORDER BY l.subject_id DESC, l.id DESC LIMIT 1)
    FROM unnest(@pool_ids::bigint[]) pool
    UNION
    SELECT l.id FROM leases l WHERE l.subject_kind = @subject_kind AND l.subject_id = @subject_id AND l.ended_at IS NULL))
ORDER BY id;

-- name: LeaseExistsOnTask :one
SELECT EXISTS (SELECT FROM leases WHERE subject_kind = 'task' AND subject_id = $1);

-- name: LeaseCountLostAt :one
SELECT count(*) FROM leases WHERE subject_kind = $1 AND subject_id = $2 AND pool_id = $3 AND state = 'lost';

-- name: LeasesSetPriority :exec
UPDATE leases SET priority = $2 WHERE subject_kind = 'task' AND subject_id = $1 AND ended_at IS NULL;

-- name: LeasesLostLast :many
-- Lost leases that no later lease of their pool has followed at their subject.
SELECT * FROM leases l
WHERE l.state = 'lost' AND l.ended_at > @since::timestamptz AND NOT EXISTS (
    SELECT FROM leases later WHERE later.subject_kind = l.subject_kind AND later.subject_id = l.subject_id
        AND later.pool_id = l.pool_id AND later.id > l.id)
ORDER BY l.id;

-- name: LeaseClocks :many
-- Every lease that has a timer running.
SELECT sqlc.embed(l), b.beat_at, i.up_since, i.alive_at
FROM leases l CROSS JOIN instance i LEFT JOIN lease_pulses b ON b.lease_id = l.id
WHERE l.holds_place AND l.ended_at IS NULL;

-- name: LeaseClock :one
SELECT sqlc.embed(l), b.beat_at, i.up_since, i.alive_at
FROM leases l CROSS JOIN instance i LEFT JOIN lease_pulses b ON b.lease_id = l.id
WHERE l.id = $1;

-- name: LeasesPastCap :many
SELECT space_id, array_agg(id ORDER BY expires_at)::bigint[] AS ids FROM leases
WHERE holds_room AND expires_at < @before::timestamptz AND state IN ('dispatched', 'running', 'paused', 'cancelling')
GROUP BY space_id;
