-- name: BoardColumns :many
-- Each stage's latest arrivals, and its open tasks counted as TaskCountOpenAt does. That is a range, for BoardPosition's reason.
SELECT s.id AS stage_id,
    (SELECT count(*) FROM (
        SELECT FROM tasks o WHERE o.stage_id BETWEEN s.id AND s.id AND o.resolution IS NULL AND o.archived_at IS NULL
        ORDER BY o.stage_id, o.id LIMIT @up_to) open_tasks) AS open,
    ARRAY(SELECT t.id FROM tasks t WHERE t.stage_id = s.id AND t.archived_at IS NULL
        ORDER BY (t.resolution IS NULL) DESC, t.stage_entered_at DESC, t.id DESC LIMIT @max_rows)::bigint[] AS ids
FROM stages s WHERE s.workflow_id = @workflow_id;

-- name: BoardPosition :one
-- Within a space ids rise in commit order, so the sum changes with every entry in any of them.
-- A range, because with an equality the planner may walk the primary key through other spaces' entries.
SELECT coalesce(sum((SELECT e.id FROM timeline_entries e WHERE e.space_id BETWEEN s.id AND s.id
    ORDER BY e.space_id DESC, e.id DESC LIMIT 1)), 0)::text
FROM spaces s WHERE s.id = ANY(@space_ids::bigint[]);

-- name: BoardAssignees :many
SELECT ('user:' || u.id)::text AS actor, u.name, (u.deactivated_at IS NULL)::boolean AS active
FROM users u WHERE u.instance_admin OR u.id IN (SELECT m.user_id FROM members m WHERE m.space_id = @space_id)
UNION ALL
SELECT 'pool:' || p.id, p.name, p.archived_at IS NULL FROM pools p WHERE p.space_id = @space_id
ORDER BY 2;
