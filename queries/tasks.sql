-- name: TaskCreate :one
WITH numbered AS (
    UPDATE spaces s SET last_task_number = last_task_number + 1 WHERE s.id = $1 RETURNING s.key || '-' || s.last_task_number AS key
)
INSERT INTO tasks (space_id, key, workflow_id, stage_id, type, priority, labels, properties, parent_id, external_id,
    origin_task_id, created_by, created_at, stage_entered_at)
VALUES ($1, (SELECT n.key FROM numbered n), $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, @now, @now)
RETURNING *;

-- name: TaskGet :one
SELECT * FROM tasks WHERE space_id = $1 AND id = $2;

-- name: TaskGetByKey :one
-- The sum leaves the key's index as the only one to choose.
SELECT * FROM tasks WHERE space_id + 0 = @space_id::bigint AND key = upper(@key::text);

-- name: TaskSave :exec
-- Takes every column in the table's order, so that a Task converts to its parameters.
UPDATE tasks SET workflow_id = $4, stage_id = $5, type = $6, priority = $7, labels = $8, properties = $9,
    parent_id = $10, assignee = $11, external_id = $12, hold = $13, resolution = $14, resolved_at = $15,
    resolved_by = $16, resolved_in_stay = $17, archived_at = $18, created_by = $19, created_at = $20, stay = $21,
    stage_entered_at = $22, owed_rule_ids = $23, owed_by_entry = $24, sentinel_errors = $25, review_at = $26,
    wip_wait_id = $27, unattended_dispatches = $28, origin_task_id = $29
WHERE id = $1 AND space_id = $2 AND key = $3;

-- name: TaskTies :one
-- What the rules need beyond a task's own row. Most tasks have no dependencies or matches, and a new one no leases.
SELECT (SELECT coalesce(jsonb_object_agg(r.code, r.state), '{}') FROM check_results r WHERE r.task_id = @id)::jsonb AS checks,
    EXISTS (SELECT FROM dependencies d WHERE d.task_id = @id) AS has_dependencies,
    EXISTS (SELECT FROM inbound_matches m WHERE m.state = 'queued' AND m.task_id = @id) AS has_queued_matches,
    EXISTS (SELECT FROM leases l WHERE l.subject_kind = 'task' AND l.subject_id = @id) AS has_leases;

-- name: TaskViews :many
SELECT sqlc.embed(t), x.title, s.key AS stage_key, s.name AS stage_name,
    repo.base_branch, repo.branch_prefix, b.name AS branch_name, b.head, b.merged_commit,
    (CASE WHEN @with_description::boolean THEN x.description ELSE '' END)::text AS description,
    (SELECT coalesce(jsonb_object_agg(r.code, r.state), '{}') FROM check_results r WHERE r.task_id = t.id)::jsonb AS checks,
    (SELECT coalesce(jsonb_agg(jsonb_build_object('id', l.id, 'pool_id', l.pool_id, 'pool_name', p.name, 'state', l.state) ORDER BY l.id), '[]')
        FROM leases l JOIN pools p ON p.id = l.pool_id
        WHERE l.subject_kind = 'task' AND l.subject_id = t.id AND l.ended_at IS NULL)::jsonb AS active_leases
FROM tasks t JOIN task_texts x ON x.task_id = t.id JOIN stages s ON s.id = t.stage_id
LEFT JOIN repositories repo ON repo.workflow_id = t.workflow_id
LEFT JOIN task_branches b ON b.task_id = t.id AND b.url = repo.url
WHERE t.id = ANY(@ids::bigint[])
ORDER BY t.id DESC;

-- name: TaskIDsMatching :many
-- Run it with a plan made for its values, which drops the filters that are not given.
SELECT t.id FROM tasks t
WHERE t.space_id = @space_id AND t.id < @before_id
    AND (CASE WHEN @archived::boolean THEN t.archived_at IS NOT NULL ELSE t.archived_at IS NULL END)
    AND (sqlc.narg(workflow_id)::bigint IS NULL OR t.workflow_id = sqlc.narg(workflow_id))
    AND (sqlc.narg(stage_id)::bigint IS NULL OR t.stage_id = sqlc.narg(stage_id))
    AND (sqlc.narg(parent_id)::bigint IS NULL OR t.parent_id = sqlc.narg(parent_id))
    AND (CASE sqlc.narg(held)::boolean WHEN true THEN t.hold IS NOT NULL WHEN false THEN t.hold IS NULL ELSE true END)
    AND (CASE sqlc.narg(resolved)::boolean WHEN true THEN t.resolution IS NOT NULL WHEN false THEN t.resolution IS NULL ELSE true END)
    AND (@type::text = '' OR t.type = @type)
    AND (@label::text = '' OR t.labels @> ARRAY[@label])
    AND (@assignee::text = '' OR t.assignee = @assignee)
    AND (@key::text = '' OR t.key = @key)
    AND (@reach_all::boolean OR t.workflow_id = @reach_workflow_id OR t.id = ANY(@reach_ids::bigint[])
        OR t.parent_id = ANY(@reach_parent_ids::bigint[]))
    AND (sqlc.narg(ids)::bigint[] IS NULL OR t.id = ANY(sqlc.narg(ids)::bigint[]))
ORDER BY t.id DESC
LIMIT @max_rows;

-- name: TaskIDsHeld :many
SELECT id FROM tasks
WHERE space_id = @space_id AND hold IS NOT NULL AND archived_at IS NULL AND id > @after_id
    AND (@cause::text = '' OR hold ->> 'cause' = @cause)
    AND (@pool_id::bigint = 0 OR (hold ->> 'pool_id')::bigint = @pool_id
        OR (hold ->> 'cause' = 'lost_attempts'
            AND EXISTS (SELECT FROM pool_losses p WHERE p.task_id = tasks.id AND p.pool_id = @pool_id AND p.blocked)))
ORDER BY id
LIMIT @max_rows;

-- name: TaskCountOpenAt :one
-- Stops counting at up_to, so that a very large stage costs no more. The order keeps the planner on
-- the index; without it, it reads every task to find that a last stage has no open one.
SELECT count(*) FROM (
    SELECT FROM tasks WHERE stage_id = ANY(@stage_ids::bigint[]) AND resolution IS NULL AND archived_at IS NULL
    ORDER BY stage_id, id LIMIT @up_to
) open_tasks;

-- name: TaskIDsTouchedByResolution :many
-- Dependents wait for a resolution, and children's rules can be scoped to one.
SELECT task_id FROM dependencies WHERE blocker_id = @id
UNION
SELECT c.id FROM tasks c WHERE c.parent_id = @id AND c.archived_at IS NULL
ORDER BY 1;

-- name: TaskIDFirstWaitingForWIP :one
SELECT id FROM tasks WHERE wip_wait_id = @constraint_id::bigint ORDER BY stage_entered_at, id LIMIT 1;

-- name: TaskHasAncestor :one
WITH RECURSIVE line (id, parent_id) AS (
    SELECT t.id, t.parent_id FROM tasks t WHERE t.id = @id
    UNION
    SELECT t.id, t.parent_id FROM tasks t JOIN line ON t.id = line.parent_id
)
SELECT EXISTS (SELECT FROM line WHERE line.id = @ancestor_id::bigint);

-- name: TasksMarkDue :exec
UPDATE tasks SET review_at = @now::timestamptz WHERE id = ANY(@ids::bigint[]);

-- name: TasksMarkDueAtStages :exec
UPDATE tasks SET review_at = @now::timestamptz
WHERE stage_id = ANY(@stage_ids::bigint[]) AND archived_at IS NULL
    -- A task that a rule resolved as it entered can still be owed a lease.
    AND (resolved_in_stay IS DISTINCT FROM stay OR (resolved_by = 'system' AND owed_rule_ids <> '{}'));

-- name: TaskIDsDueIn :many
SELECT id FROM tasks WHERE space_id = @space_id AND review_at <= @now::timestamptz ORDER BY review_at, id LIMIT @max_rows;
