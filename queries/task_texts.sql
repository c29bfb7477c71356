-- name: TaskTextCreate :exec
INSERT INTO task_texts (task_id, title, description, space_id) VALUES ($1, $2, $3, (SELECT t.space_id FROM tasks t WHERE t.id = $1));

-- name: TaskTextUpdate :exec
UPDATE task_texts SET title = coalesce(sqlc.narg(title), title), description = coalesce(sqlc.narg(description), description)
WHERE task_id = @task_id;

-- name: TaskTextsMatchingAmong :many
-- Without the offset, the planner may prefer the search index to these few ids.
SELECT x.task_id FROM (
    SELECT task_id, ' ' || title || E'\n' || description AS whole FROM task_texts
    WHERE task_id = ANY(@ids::bigint[]) ORDER BY task_id DESC OFFSET 0) x
WHERE CASE WHEN @is_regexp::boolean THEN searchable(x.whole) ~* @pattern::text ELSE searchable(x.whole) ILIKE searchable(@pattern) END
ORDER BY x.task_id DESC
LIMIT @max_rows;

-- name: TaskTextsMatchingByShelf :many
-- The matches on each of the newest shelves that have any. Run it with a plan made for its values.
SELECT found.ids::bigint[] FROM generate_series(shelf_of(@before_id::bigint), 0, -1) shelf, LATERAL (
    SELECT array_agg(x.task_id) FILTER (WHERE x.task_id < @before_id) AS ids FROM task_texts x
    WHERE shelf_key(x.space_id, shelf_of(x.task_id)) = shelf_key(@space_id::bigint, shelf)
        AND CASE WHEN @is_regexp::boolean THEN searchable(' ' || x.title || E'\n' || x.description) ~* @pattern::text
            ELSE searchable(' ' || x.title || E'\n' || x.description) ILIKE searchable(@pattern) END) found
WHERE found.ids IS NOT NULL
LIMIT @max_shelves;
