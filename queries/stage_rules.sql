-- name: StageRulesAt :many
SELECT * FROM stage_rules WHERE stage_id = $1 ORDER BY position, id;

-- name: StageRulesRequiring :many
SELECT r.* FROM stage_rules r JOIN stages s ON s.id = r.stage_id WHERE s.workflow_id = $1 AND r.mode = 'require';
