-- name: CheckoutPackPut :exec
INSERT INTO checkout_packs (checkout_id, head, pack, kept_at, rescue_after) VALUES ($1, $2, $3, @now, @now)
ON CONFLICT (checkout_id) DO UPDATE
SET head = excluded.head, pack = excluded.pack, kept_at = excluded.kept_at, rescue_after = excluded.rescue_after;

-- name: CheckoutPackGet :one
SELECT pack FROM checkout_packs WHERE checkout_id = $1 AND head = $2;

-- name: CheckoutPackDrop :exec
-- An empty head drops whichever pack there is.
DELETE FROM checkout_packs WHERE checkout_id = @checkout_id AND (head = @head OR @head = '');

-- name: CheckoutPacksTakeStranded :many
-- Packs that no worker will come back to save, all of one task's or, given zero, all that are due.
-- Each is put off until the next try, which also keeps other servers' sweeps from it.
WITH taken AS (
    UPDATE checkout_packs p SET rescue_after = @next_try
    FROM checkouts c JOIN leases l ON l.id = c.lease_id
    WHERE c.id = p.checkout_id AND (c.task_id = @task_id OR (@task_id::bigint = 0 AND p.rescue_after <= @now))
        AND (c.closed_at IS NOT NULL OR (l.state = 'lost' AND l.attempt = c.attempt))
    RETURNING c.token_hash, p.head, p.kept_at)
SELECT * FROM taken;
