-- name: AgentSkillVersionGet :one
SELECT * FROM agent_skill_versions WHERE space_id = $1 AND id = $2;

-- name: AgentSkillVersionSpace :one
SELECT space_id FROM agent_skill_versions WHERE id = $1;

-- name: AgentSkillVersionsPinned :many
-- What an agent is given, in the order in which its version lists them.
SELECT s.key, coalesce(v.description, s.description, s.name)::text AS description, v.content
FROM agent_skill_versions v JOIN agent_skills s ON s.id = v.agent_skill_id
WHERE v.space_id = @space_id AND v.id = ANY(@ids::bigint[])
ORDER BY array_position(@ids::bigint[], v.id);

-- name: AgentSkillVersionStates :many
SELECT id, agent_skill_id, state FROM agent_skill_versions WHERE space_id = @space_id AND id = ANY(@ids::bigint[]);

-- name: AgentSkillVersionIDs :many
SELECT id FROM agent_skill_versions WHERE agent_skill_id = $1;

-- name: AgentSkillVersionCreate :one
INSERT INTO agent_skill_versions (space_id, agent_skill_id, number, state, content, description, forked_from_id, created_at)
VALUES (@space_id, @agent_skill_id,
    (SELECT coalesce(max(v.number), 0) + 1 FROM agent_skill_versions v WHERE v.agent_skill_id = @agent_skill_id),
    'draft', @content, @description, @forked_from_id, @created_at)
RETURNING *;

-- name: AgentSkillVersionSizes :many
-- A skill id of zero means every skill, and an empty state every state.
SELECT v.id, (octet_length(v.content) + coalesce(octet_length(v.description), 0))::integer AS size FROM agent_skill_versions v
WHERE v.space_id = @space_id AND v.id < @before_id
    AND (@agent_skill_id::bigint = 0 OR v.agent_skill_id = @agent_skill_id) AND (@state::text = '' OR v.state = @state)
ORDER BY v.id DESC LIMIT @max_rows;

-- name: AgentSkillVersionsGet :many
SELECT sqlc.embed(v), sqlc.embed(s) FROM agent_skill_versions v JOIN agent_skills s ON s.id = v.agent_skill_id
WHERE v.id = ANY(@ids::bigint[]) ORDER BY v.id DESC;

-- name: AgentSkillVersionEdit :one
UPDATE agent_skill_versions SET content = $2, description = $3 WHERE id = $1 AND state = 'draft' RETURNING *;

-- name: AgentSkillVersionAdvance :one
UPDATE agent_skill_versions SET state = @state, published_at = coalesce(published_at, @now::timestamptz) WHERE id = @id RETURNING *;

-- name: AgentSkillVersionDelete :exec
DELETE FROM agent_skill_versions WHERE id = $1 AND state = 'draft';
