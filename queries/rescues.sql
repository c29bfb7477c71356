-- name: RescueAdd :execrows
INSERT INTO rescues (task_id, ref, head, lease_id, created_at) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING;

-- name: RescuesLatest :many
SELECT ref, head, lease_id FROM rescues WHERE task_id = $1 ORDER BY created_at DESC LIMIT 20;
