-- name: TimelineAppend :exec
INSERT INTO timeline_entries (space_id, at, task_id, kind, actor, data)
SELECT @space_id, @now, (e ->> 'task_id')::bigint, e ->> 'kind', e ->> 'actor', e -> 'data'
FROM jsonb_array_elements(@entries::jsonb) e;

-- name: TimelineList :many
SELECT * FROM timeline_entries WHERE task_id = @task_id AND id > @after_id ORDER BY id LIMIT @max_rows;

-- name: TimelineListNewest :many
SELECT * FROM timeline_entries WHERE task_id = @task_id AND id < @before_id ORDER BY id DESC LIMIT @max_rows;
