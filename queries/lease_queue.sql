-- name: LeaseQueueHeads :many
-- For each pool, the first lease in its queue that fits and is behind no other, best first.
-- A pool id of zero asks for all the space's container leases.
SELECT sqlc.embed(l), sqlc.embed(p), (SELECT count(*) FROM leases u WHERE u.pool_id = p.id AND u.holds_room) AS pool_in_use
FROM pools p JOIN leases l ON l.id = (
    SELECT q.id FROM leases q
    WHERE q.pool_id = p.id AND q.state = 'pending'
        -- One CASE, which the planner cannot take apart. Otherwise it expects few rows, and sorts the whole queue.
        AND CASE
            WHEN q.holds_room OR q.millicpus > @free_millicpus THEN false
            WHEN q.worker_version_id = ANY(@skipped_version_ids::bigint[]) THEN false
            -- Without the offset, it may hash every started lease to look up this one.
            ELSE q.holds_place OR NOT EXISTS (SELECT FROM leases s WHERE s.holds_place
                AND s.pool_id = q.pool_id AND s.subject_kind = q.subject_kind AND s.subject_id = q.subject_id OFFSET 0)
        END
        -- Spares walking a long queue in which nothing fits.
        AND (SELECT min(m.millicpus) FROM leases m WHERE m.pool_id = p.id AND m.state = 'pending') <= @free_millicpus
    ORDER BY q.priority DESC, q.id LIMIT 1)
WHERE p.space_id = @space_id AND (p.id = @pool_id OR (@pool_id = 0 AND p.runtime = 'container'))
ORDER BY l.priority DESC, l.id;

-- name: LeaseQueuePlaces :many
SELECT sqlc.embed(l), sqlc.embed(p), (SELECT count(*) FROM leases u WHERE u.pool_id = p.id AND u.holds_room) AS pool_in_use,
    (l.holds_room OR EXISTS (SELECT FROM leases s WHERE s.holds_place AND s.id <> l.id
        AND s.pool_id = l.pool_id AND s.subject_kind = l.subject_kind AND s.subject_id = l.subject_id))::boolean AS behind
FROM leases l JOIN pools p ON p.id = l.pool_id
WHERE l.id = ANY(@ids::bigint[])
ORDER BY l.id;

-- name: LeaseQueueUnreviewed :many
SELECT id FROM leases WHERE space_id = $1 AND state = 'pending' AND waiting_on IS NULL ORDER BY id LIMIT @max_rows;

-- name: LeaseQueueHasWork :one
SELECT EXISTS (SELECT FROM leases WHERE pool_id = $1 AND state = 'pending');

-- name: LeaseQueueSpaces :many
-- The spaces in which a container lease is waiting.
SELECT * FROM spaces s WHERE s.id IN (
    SELECT p.space_id FROM pools p WHERE p.runtime = 'container'
        AND (SELECT min(l.millicpus) FROM leases l WHERE l.pool_id = p.id AND l.state = 'pending') IS NOT NULL);

-- name: LeaseQueueReview :exec
-- A pool id of zero means the whole space.
UPDATE leases SET waiting_on = NULL
WHERE space_id = @space_id AND state = 'pending' AND waiting_on IS NOT NULL AND (@pool_id::bigint = 0 OR pool_id = @pool_id);

-- name: LeaseQueueReviewSuccessor :exec
UPDATE leases SET waiting_on = NULL
WHERE pool_id = $1 AND subject_kind = $2 AND subject_id = $3 AND state = 'pending' AND NOT holds_place;

-- name: LeaseQueueReviewUnfit :execrows
-- In a full pool nothing fits.
UPDATE leases l SET waiting_on = NULL
WHERE l.pool_id = @pool_id AND l.state = 'pending' AND l.waiting_on = 'no_worker' AND l.millicpus > (
    SELECT CASE WHEN p.size <= (SELECT count(*) FROM leases u WHERE u.pool_id = p.id AND u.holds_room)
        THEN 0 ELSE sqlc.arg(free_millicpus)::bigint END
    FROM pools p WHERE p.id = @pool_id);

-- name: LeaseRoomInUse :one
SELECT coalesce(sum(millicpus), 0)::bigint AS instance_millicpus,
    coalesce(sum(millicpus) FILTER (WHERE space_id = @space_id), 0)::bigint AS space_millicpus
FROM leases WHERE holds_room;

-- name: LeaseRoomLock :exec
-- The instance ceiling's lock, always taken after the space's.
SELECT pg_advisory_xact_lock(hashtext('cadence instance ceiling'));
