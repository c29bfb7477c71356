-- name: StageRulesAt :many
SELECT * FROM stage_rules WHERE stage_id = $1 ORDER BY position, id;

-- name: StageRulesRequiring :many
-- Of every workflow that the task has been in, since it can be transferred back.
SELECT r.* FROM stage_rules r JOIN stages s ON s.id = r.stage_id
WHERE r.mode = 'require' AND s.workflow_id IN (
    SELECT entered.workflow_id FROM stage_entries e JOIN stages entered ON entered.id = e.stage_id WHERE e.task_id = $1);

-- name: StageRuleCreate :one
INSERT INTO stage_rules (space_id, stage_id, kind, scope, position, pool_id, target, check_code, mode, predicate, action,
    to_stage_id, hold_reason, resolution, created_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15) RETURNING id;

-- name: StageRuleSave :exec
UPDATE stage_rules SET scope = $2, position = $3, pool_id = $4, target = $5, check_code = $6, mode = $7, predicate = $8,
    action = $9, to_stage_id = $10, hold_reason = $11, resolution = $12
WHERE id = $1;

-- name: StageRulesList :many
SELECT sqlc.embed(r), s.key AS stage_key, destination.key AS to_stage_key, p.name AS pool_name
FROM stage_rules r JOIN stages s ON s.id = r.stage_id
LEFT JOIN stages destination ON destination.id = r.to_stage_id LEFT JOIN pools p ON p.id = r.pool_id
WHERE s.space_id = @space_id AND s.workflow_id = coalesce(sqlc.narg(workflow_id), s.workflow_id)
    AND s.id = coalesce(sqlc.narg(stage_id), s.id) AND @kind::text IN ('', r.kind)
ORDER BY s.workflow_id, s.position, r.kind, r.position, r.id LIMIT @max_rows OFFSET @skip::bigint;

-- name: StageRuleGet :one
SELECT sqlc.embed(r), s.key AS stage_key, destination.key AS to_stage_key, p.name AS pool_name
FROM stage_rules r JOIN stages s ON s.id = r.stage_id
LEFT JOIN stages destination ON destination.id = r.to_stage_id LEFT JOIN pools p ON p.id = r.pool_id
WHERE r.space_id = $1 AND r.id = $2;

-- name: StageIDsWatched :many
-- The stages whose rules can start work on a task or move it. A last stage, with every task that
-- ever reached it, is seldom one.
SELECT DISTINCT s.id FROM stages s JOIN stage_rules r ON r.stage_id = s.id
WHERE s.space_id = @space_id AND s.workflow_id = coalesce(sqlc.narg(workflow_id), s.workflow_id) AND r.kind IN ('sentinel', 'assignment');

-- name: StageIDsLeadingTo :many
SELECT DISTINCT stage_id FROM stage_rules WHERE to_stage_id = ANY(@ids::bigint[]);

-- name: StageRuleDelete :exec
DELETE FROM stage_rules WHERE id = $1;

-- name: StageRulesDeleteOfWorkflow :exec
DELETE FROM stage_rules r USING stages s WHERE s.id = r.stage_id AND s.workflow_id = $1;
