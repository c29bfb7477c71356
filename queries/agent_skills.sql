-- name: AgentSkillFind :one
SELECT * FROM agent_skills WHERE space_id = @space_id AND (id = @id OR key = @key);

-- name: AgentSkillRegister :one
-- The update changes nothing: it is there so that the existing row is returned.
INSERT INTO agent_skills (space_id, key, name, description, deprecated, created_at) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (space_id, key) DO UPDATE SET key = agent_skills.key
RETURNING *;

-- name: AgentSkillsList :many
SELECT * FROM agent_skills WHERE space_id = @space_id AND id > @after_id ORDER BY id LIMIT @max_rows;

-- name: AgentSkillSave :exec
UPDATE agent_skills SET key = $2, name = $3, description = $4, deprecated = $5 WHERE id = $1;

-- name: AgentSkillDelete :exec
DELETE FROM agent_skills WHERE id = $1;
