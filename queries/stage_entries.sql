-- name: StageEntryCount :one
INSERT INTO stage_entries (task_id, stage_id, entries) VALUES ($1, $2, 1)
ON CONFLICT (task_id, stage_id) DO UPDATE SET entries = stage_entries.entries + 1
RETURNING entries;

-- name: StageEntriesRestart :exec
-- Starts again at one the count of the task's stage, and any other that has passed its limit.
UPDATE stage_entries e SET entries = 1 FROM stages s
WHERE e.task_id = $1 AND s.id = e.stage_id AND (e.entries > s.reentry_limit OR e.stage_id = (SELECT t.stage_id FROM tasks t WHERE t.id = $1));
