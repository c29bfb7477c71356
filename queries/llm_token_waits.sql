-- name: LLMTokenWaitAdd :execrows
INSERT INTO llm_token_waits (space_id, until)
SELECT @space_id, @until WHERE NOT EXISTS (SELECT FROM llm_token_waits w WHERE w.space_id = @space_id AND w.until <= @until);

-- name: LLMTokenWaitsEnd :exec
-- Leaves the admission of each space whose wait is over as due. A null time ends every wait.
WITH ended AS (
    DELETE FROM llm_token_waits WHERE sqlc.narg(now)::timestamptz IS NULL OR until <= sqlc.narg(now) RETURNING space_id)
INSERT INTO due_admissions (space_id) SELECT DISTINCT space_id FROM ended;

-- name: LLMTokenWaitFirst :one
SELECT until FROM llm_token_waits ORDER BY until LIMIT 1;

-- name: LeaseQueueReviewForLLMToken :execrows
-- Leases that are known to wait for a token are passed over, so each is visited once.
UPDATE leases SET waiting_on = NULL
WHERE pool_id = $1 AND worker_version_id = $2 AND state = 'pending'
    AND waiting_on IN ('no_worker', 'pool_ceiling', 'space_ceiling', 'instance_ceiling');

-- name: LeaseQueueMixesVersions :one
SELECT coalesce(min(worker_version_id) <> max(worker_version_id), false)::boolean FROM leases WHERE pool_id = $1 AND state = 'pending';
