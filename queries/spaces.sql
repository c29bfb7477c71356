-- name: SpaceGet :one
SELECT * FROM spaces WHERE id = $1;

-- name: SpaceGetByKey :one
SELECT * FROM spaces WHERE key = upper(@key::text);

-- name: SpaceLock :one
-- The weaker lock lets heartbeats and logs go on inserting rows that refer to the space.
SELECT * FROM spaces WHERE id = $1 FOR NO KEY UPDATE;

-- name: SpaceNextTaskNumber :one
UPDATE spaces SET last_task_number = last_task_number + 1 WHERE id = $1 RETURNING last_task_number;
