-- name: BoardColumnTaskIDs :many
SELECT id FROM tasks WHERE stage_id = @stage_id AND archived_at IS NULL
ORDER BY (resolution IS NULL) DESC, stage_entered_at DESC, id DESC LIMIT @max_rows;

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
