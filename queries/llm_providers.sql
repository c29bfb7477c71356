-- name: LLMProviderCreate :one
-- Gives no row if the vendor is already registered there.
INSERT INTO llm_providers (space_id, vendor, base_url, only_spaces, allow_external, created_at) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT DO NOTHING
RETURNING *;

-- name: LLMProviderOwner :one
SELECT space_id FROM llm_providers WHERE id = $1;

-- name: LLMProviderFind :one
-- Space zero is the instance.
SELECT * FROM llm_providers WHERE coalesce(space_id, 0) = @space_id::bigint AND (id = @id OR vendor = @vendor);

-- name: LLMProviderLock :one
SELECT * FROM llm_providers WHERE id = $1 FOR NO KEY UPDATE;

-- name: LLMProviderSave :exec
UPDATE llm_providers SET base_url = $2, only_spaces = $3, allow_external = $4 WHERE id = $1;

-- name: LLMProviderDelete :exec
DELETE FROM llm_providers WHERE id = $1;

-- name: LLMProvidersServing :many
-- For each vendor, the one registration that serves the space: its own before the instance's.
SELECT * FROM llm_providers WHERE id IN (
    SELECT DISTINCT ON (p.vendor) p.id FROM llm_providers p
    WHERE coalesce(p.space_id, 0) IN (@space_id::bigint, 0)
        AND (@space_id = 0 OR p.only_spaces = '{}' OR @space_id = ANY(p.only_spaces))
    ORDER BY p.vendor, p.space_id NULLS LAST)
ORDER BY id;
