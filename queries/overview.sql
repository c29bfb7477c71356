-- In these queries a day is a number, counted from zero at the start of the window.
-- date_part works in floating point, and so is several times quicker than extract.

-- name: OverviewTasks :many
SELECT date_part('day', e.at - @since::timestamptz)::integer AS day,
    count(*) FILTER (WHERE NOT e.completed) AS created, count(*) FILTER (WHERE e.completed) AS completed
FROM (
    SELECT t.created_at AS at, false AS completed FROM tasks t WHERE t.space_id = @space_id AND t.created_at >= @since::timestamptz
    UNION ALL
    SELECT t.resolved_at, true FROM tasks t
    WHERE t.space_id = @space_id AND t.resolution = 'completed' AND t.resolved_at >= @since::timestamptz
) e
GROUP BY 1;

-- name: OverviewOutcomes :many
SELECT date_part('day', ended_at - @since::timestamptz)::integer AS day, pool_id,
    count(*) FILTER (WHERE state = 'succeeded') AS succeeded, count(*) FILTER (WHERE state IN ('failed', 'killed', 'lost')) AS failed
FROM leases WHERE space_id = @space_id AND ended_at >= @since::timestamptz
GROUP BY 1, 2;

-- name: OverviewQueueWaits :many
-- Day -1 is the whole window. A later dispatch is left out, since the lease asked for part of that wait.
SELECT coalesce(w.day, -1)::integer AS day, count(*) AS waits,
    coalesce(percentile_cont(0.5) WITHIN GROUP (ORDER BY w.seconds), 0)::float8 AS median_seconds,
    coalesce(percentile_disc(0.9) WITHIN GROUP (ORDER BY w.seconds), 0)::float8 AS p90_seconds
FROM (
    SELECT date_part('day', dispatched_at - @since::timestamptz) AS day,
        date_part('epoch', dispatched_at - created_at) AS seconds
    FROM leases
    WHERE space_id = @space_id AND (stopped_at >= @since::timestamptz OR stopped_at IS NULL)
        AND dispatched_at >= @since::timestamptz AND attempt = 1
) w
GROUP BY ROLLUP (w.day);

-- name: OverviewPeaks :many
-- A running sum of starts and stops. A step of nothing at each midnight carries the level into the day.
WITH turns AS (
    SELECT dispatched_at, stopped_at, millicpus FROM leases
    WHERE space_id = @space_id AND dispatched_at IS NOT NULL AND (stopped_at >= @since::timestamptz OR stopped_at IS NULL)
), steps AS (
    SELECT greatest(dispatched_at, @since::timestamptz) AS at, millicpus AS change FROM turns
    UNION ALL
    SELECT stopped_at, -millicpus FROM turns WHERE stopped_at IS NOT NULL
    UNION ALL
    SELECT generate_series(@since::timestamptz, @now::timestamptz, interval '24 hours'), 0
)
SELECT date_part('day', l.at - @since::timestamptz)::integer AS day, max(l.level)::bigint AS millicpus
FROM (SELECT at, sum(change) OVER (ORDER BY at) AS level FROM steps) l
GROUP BY 1;

-- name: OverviewStays :many
SELECT s.stage_id, count(*) AS stays,
    (percentile_cont(0.5) WITHIN GROUP (ORDER BY s.seconds))::float8 AS median_seconds,
    (percentile_disc(0.9) WITHIN GROUP (ORDER BY s.seconds))::float8 AS p90_seconds
FROM (
    SELECT (m.data ->> 'from_stage_id')::bigint AS stage_id, extract(epoch FROM m.at - (
        SELECT a.at FROM timeline_entries a
        WHERE a.task_id = m.task_id AND a.id < m.id AND a.kind IN ('task_created', 'task_transitioned', 'task_transferred')
        ORDER BY a.id DESC LIMIT 1))::float8 AS seconds
    FROM timeline_entries m
    WHERE m.space_id = @space_id AND m.kind IN ('task_transitioned', 'task_transferred') AND m.at >= @since::timestamptz
    ORDER BY m.at DESC LIMIT @max_rows
) s
GROUP BY s.stage_id ORDER BY s.stage_id;
