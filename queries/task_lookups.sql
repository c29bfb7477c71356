-- name: TaskIDByExternalID :one
SELECT id FROM tasks WHERE space_id = @space_id AND external_id = @external_id::text;

-- name: TaskKeysByProperty :many
-- Materialised, so that the limit does not tempt the planner away from the index.
WITH found AS MATERIALIZED (
    SELECT key FROM tasks
    WHERE space_id = @space_id AND properties <> '{}' AND archived_at IS NULL
        AND properties @> jsonb_build_object(@name::text, @value::text))
SELECT key FROM found LIMIT 2;
