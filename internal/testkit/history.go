package testkit

// SeedHistory is SQL that writes what would take hours through operations: $1 tasks with a lease and
// a timeline each, of which one in $2 is waiting and the rest are done. It expects one space, one
// external pool, and one workflow with the stages work and done.
const SeedHistory = `
WITH place AS (
    SELECT s.id AS space_id, s.key, s.last_task_number AS base, w.id AS workflow_id, p.id AS pool_id, p.worker_version_id,
        (SELECT id FROM stages WHERE workflow_id = w.id AND key = 'work') AS work_id,
        (SELECT id FROM stages WHERE workflow_id = w.id AND key = 'done') AS done_id
    FROM spaces s JOIN workflows w ON w.space_id = s.id JOIN pools p ON p.space_id = s.id
), counted AS (
    UPDATE spaces SET last_task_number = last_task_number + $1
), made AS (
    INSERT INTO tasks (space_id, key, workflow_id, stage_id, type, labels, properties, created_by, created_at, stage_entered_at, stay)
    SELECT space_id, key || '-' || base + n, workflow_id, CASE WHEN n % $2::int = 0 THEN work_id ELSE done_id END,
        (ARRAY['bug', 'chore', 'feature'])[1 + n % 3], ARRAY['team-' || n % 97], '{}', 'system', now(), now(), 1
    FROM place, generate_series(1, $1::int) n
    RETURNING id, stage_id
), texts AS (
    INSERT INTO task_texts (task_id, title, description, space_id)
    SELECT id, 'Mend ' || left(md5(id::text), 8) || ' in the exporter', 'Seen by customer ' || id % 9973, space_id FROM made, place
), entries AS (
    INSERT INTO timeline_entries (space_id, task_id, kind, actor, at, data)
    SELECT space_id, id, 'task_created', 'system', now(), '{"summary": "created at work"}' FROM made, place
)
INSERT INTO leases (space_id, pool_id, worker_version_id, runtime, subject_kind, subject_id, task_id, origin, stay, priority,
    millicpus, created_at, state, waiting_on, ended_at)
SELECT space_id, pool_id, worker_version_id, 'external', 'task', id, id, 'stage_rule', 1, 0, 1000, now(),
    CASE WHEN stage_id = work_id THEN 'pending' ELSE 'succeeded' END, CASE WHEN stage_id = work_id THEN 'no_worker' END,
    CASE WHEN stage_id <> work_id THEN now() END
FROM made, place`
