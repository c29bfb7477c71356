-- name: CheckoutOpen :exec
INSERT INTO checkouts (lease_id, attempt, space_id, task_id, workflow_id, token_hash, branch, start_commit, base_commit, opened_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
ON CONFLICT ON CONSTRAINT checkouts_one_for_each_dispatch DO NOTHING;

-- name: CheckoutGet :one
SELECT sqlc.embed(c), sqlc.embed(l) FROM checkouts c JOIN leases l ON l.id = c.lease_id WHERE c.token_hash = $1;

-- name: CheckoutClose :exec
UPDATE checkouts SET closed_at = coalesce(closed_at, @now::timestamptz), final_commit = @final_commit,
    saved_ref = @saved_ref, saved_commit = @saved_commit, failure = @failure
WHERE id = @id;

-- name: CheckoutsOpen :many
SELECT sqlc.embed(c), sqlc.embed(l) FROM checkouts c JOIN leases l ON l.id = c.lease_id WHERE c.closed_at IS NULL;

-- name: CheckoutsOpenOn :many
SELECT sqlc.embed(c), sqlc.embed(l) FROM checkouts c JOIN leases l ON l.id = c.lease_id
WHERE c.task_id = $1 AND c.closed_at IS NULL ORDER BY c.id;

-- name: CheckoutsBefore :many
-- Those of a task and of its blockers that are open, or have failed since the given time.
SELECT sqlc.embed(c), sqlc.embed(l), (t.resolution IS NOT NULL)::boolean AS task_resolved
FROM checkouts c JOIN leases l ON l.id = c.lease_id JOIN tasks t ON t.id = c.task_id
WHERE c.task_id = ANY(ARRAY(SELECT d.blocker_id FROM dependencies d WHERE d.task_id = @task_id) || @task_id::bigint)
    AND (c.closed_at IS NULL OR (c.closed_at >= @since::timestamptz AND c.failure IS NOT NULL))
ORDER BY c.id;

-- name: CheckoutIsOpenIn :one
SELECT EXISTS (SELECT FROM checkouts WHERE workflow_id = $1 AND closed_at IS NULL);
