-- name: PoolFind :one
SELECT * FROM pools WHERE space_id = @space_id AND (id = @id OR name = @name) ORDER BY id = @id DESC LIMIT 1;

-- name: PoolsStop :execrows
UPDATE pools SET paused = true, paused_by_stop = true WHERE space_id = $1 AND NOT paused AND archived_at IS NULL;

-- name: PoolsResume :execrows
UPDATE pools SET paused = false, paused_by_stop = false WHERE space_id = $1 AND paused_by_stop;
