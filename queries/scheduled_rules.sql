-- name: ScheduledRuleCreate :one
INSERT INTO scheduled_rules (space_id, name, pool_id, subject_kind, subject_id, template, cron, time_zone, every_seconds,
    enabled, created_at, spent_until)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, @now, @now)
RETURNING *;

-- name: ScheduledRuleGet :one
SELECT * FROM scheduled_rules WHERE id = $1;

-- name: ScheduledRuleFind :one
SELECT * FROM scheduled_rules WHERE space_id = @space_id AND (id = @id OR name = @name::text) ORDER BY id = @id DESC LIMIT 1;

-- name: ScheduledRulesList :many
SELECT * FROM scheduled_rules WHERE space_id = @space_id AND id > @after_id ORDER BY id LIMIT @max_rows;

-- name: ScheduledRulesAll :many
SELECT * FROM scheduled_rules ORDER BY id;

-- name: ScheduledRuleSave :exec
-- Takes every column in the table's order, so that a ScheduledRule converts to its parameters.
UPDATE scheduled_rules SET name = $3, pool_id = $4, subject_kind = $5, subject_id = $6, template = $7, cron = $8,
    time_zone = $9, every_seconds = $10, enabled = $11, created_at = $12, spent_until = $13, last_tick = $14,
    last_task_id = $15
WHERE id = $1 AND space_id = $2;

-- name: ScheduledRuleDelete :exec
DELETE FROM scheduled_rules WHERE id = $1;
