-- name: PoolLossAdd :exec
INSERT INTO pool_losses (task_id, pool_id, losses) VALUES ($1, $2, 1)
ON CONFLICT (task_id, pool_id) DO UPDATE SET losses = pool_losses.losses + 1;

-- name: PoolLossesOn :many
SELECT l.*, p.name FROM pool_losses l JOIN pools p ON p.id = l.pool_id WHERE l.task_id = $1 ORDER BY l.pool_id;

-- name: PoolLossBlock :exec
UPDATE pool_losses SET blocked = true WHERE task_id = $1 AND pool_id = $2;

-- name: PoolLossesUnblock :exec
-- Keeps the counts, so that a pool still at the limit holds the task again.
UPDATE pool_losses SET blocked = false WHERE task_id = $1 AND blocked;

-- name: PoolLossesReset :exec
-- A pool id of zero means every pool.
DELETE FROM pool_losses WHERE task_id = @task_id AND (@pool_id::bigint = 0 OR pool_id = @pool_id);
