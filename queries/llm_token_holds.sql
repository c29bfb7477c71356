-- name: LLMTokenHoldPlace :exec
-- Never shortens a hold. Does nothing if the token has been deleted.
INSERT INTO llm_token_holds AS h (llm_token_id, space_id, state, until, message, lease_id)
SELECT t.id, @space_id, @state, @until, @message, @lease_id FROM llm_tokens t WHERE t.id = @llm_token_id FOR KEY SHARE
ON CONFLICT (llm_token_id, space_id) DO UPDATE
SET state = excluded.state, until = excluded.until, message = excluded.message, lease_id = excluded.lease_id
WHERE coalesce(excluded.until, 'infinity') >= coalesce(h.until, 'infinity');

-- name: LLMTokenHoldsStanding :many
SELECT sqlc.embed(h), s.key AS space_key
FROM llm_tokens t JOIN llm_token_holds h ON h.llm_token_id = t.id JOIN spaces s ON s.id = h.space_id
WHERE t.provider_id = @provider_id AND (h.until IS NULL OR h.until > @now::timestamptz)
ORDER BY s.key;

-- name: LLMTokenHoldsRelease :exec
DELETE FROM llm_token_holds WHERE llm_token_id = $1;
