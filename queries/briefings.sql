-- name: BriefingComments :many
SELECT actor, created_at, left(body, @max_chars::integer)::text AS body FROM comments WHERE task_id = @task_id ORDER BY id DESC LIMIT @max_rows;

-- name: BriefingAttachments :many
SELECT DISTINCT ON (name) * FROM attachments WHERE task_id = @task_id ORDER BY name, version DESC LIMIT @max_rows;

-- name: BriefingEntries :many
-- Among the task's latest entries, each check's last verdict if that was a failure, and each active
-- lease's last deferral. Going back to pending is no verdict.
SELECT * FROM timeline_entries e
WHERE e.id = ANY(ARRAY(
        SELECT max(r.id)
        FROM (SELECT t.id, t.kind, t.data FROM timeline_entries t WHERE t.task_id = @task_id ORDER BY t.id DESC LIMIT @reach) r
        WHERE r.kind = 'lease_deferred' OR (r.kind = 'check_result_set' AND r.data ->> 'state' <> 'pending')
        GROUP BY r.data ->> 'code', r.data ->> 'lease_id'))
    AND (e.data ->> 'state' = 'failed'
        OR (SELECT l.ended_at IS NULL FROM leases l WHERE l.id = (e.data ->> 'lease_id')::bigint))
ORDER BY e.id DESC LIMIT @max_rows;

-- name: BriefingFailedLeases :many
-- Each pool's last lease on the task whose work came to an end, if it ended badly.
SELECT * FROM leases f
WHERE f.state <> 'succeeded' AND f.id = ANY(ARRAY(
    SELECT max(l.id) FROM leases l
    WHERE l.subject_kind = 'task' AND l.subject_id = @task_id AND l.state IN ('succeeded', 'failed', 'killed', 'lost') AND l.claimed_at IS NOT NULL
    GROUP BY l.pool_id))
ORDER BY f.id DESC LIMIT @max_rows;

-- name: BriefingLeaseAt :one
-- The pool's lease that had the task at that time.
SELECT id FROM leases
WHERE subject_kind = 'task' AND subject_id = @task_id AND pool_id = @pool_id AND attempt > 0
    AND created_at <= @at AND coalesce(ended_at, 'infinity') >= @at
ORDER BY id LIMIT 1;
