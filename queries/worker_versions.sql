-- name: WorkerVersionGet :one
SELECT * FROM worker_versions WHERE space_id = $1 AND id = $2;

-- name: WorkerVersionSpace :one
SELECT space_id FROM worker_versions WHERE id = $1;
