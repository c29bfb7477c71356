-- name: InboundRuleCreate :one
INSERT INTO inbound_rules (space_id, source_id, name, action, condition, task, pool_id, body, template, external_id,
    enabled, created_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
RETURNING *;

-- name: InboundRuleFind :one
SELECT * FROM inbound_rules WHERE space_id = @space_id AND (id = @id OR name = @name::text) ORDER BY id = @id DESC LIMIT 1;

-- name: InboundRulesList :many
SELECT * FROM inbound_rules
WHERE space_id = @space_id AND id > @after_id AND (@source_id::bigint = 0 OR source_id = @source_id)
ORDER BY id LIMIT @max_rows;

-- name: InboundRulesEnabled :many
SELECT * FROM inbound_rules WHERE source_id = $1 AND enabled ORDER BY id;

-- name: InboundRuleSave :exec
-- Takes every column in the table's order, so that an InboundRule converts to its parameters.
UPDATE inbound_rules SET name = $4, action = $5, condition = $6, task = $7, pool_id = $8, body = $9, template = $10,
    external_id = $11, enabled = $12, created_at = $13
WHERE id = $1 AND space_id = $2 AND source_id = $3;

-- name: InboundRuleDelete :exec
DELETE FROM inbound_rules WHERE id = $1;
