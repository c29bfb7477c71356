-- name: DailyUsageAdd :exec
INSERT INTO daily_usage AS d (space_id, day, pool_id, llm_token_id, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens,
    micro_usd, unpriced)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
ON CONFLICT (space_id, day, pool_id, llm_token_id) DO UPDATE SET input_tokens = d.input_tokens + excluded.input_tokens,
    output_tokens = d.output_tokens + excluded.output_tokens, cache_read_tokens = d.cache_read_tokens + excluded.cache_read_tokens,
    cache_write_tokens = d.cache_write_tokens + excluded.cache_write_tokens, micro_usd = d.micro_usd + excluded.micro_usd,
    unpriced = d.unpriced + excluded.unpriced;

-- name: DailyUsageList :many
-- Newest first. A row's place is its day above its group, which is a pool's id, a token's or zero.
-- A pool or token id of zero means any.
SELECT g.day, g.group_id, g.place, coalesce((SELECT p.name FROM pools p WHERE @group_by::text = 'pool' AND p.id = g.group_id), '')::text AS pool_name,
    sum(g.input_tokens)::bigint AS input_tokens, sum(g.output_tokens)::bigint AS output_tokens,
    sum(g.cache_read_tokens)::bigint AS cache_read_tokens, sum(g.cache_write_tokens)::bigint AS cache_write_tokens,
    sum(g.micro_usd)::bigint AS micro_usd, bool_or(g.unpriced > 0)::boolean AS unpriced
FROM (
    SELECT e.*, (((extract(epoch FROM e.day)::bigint / 86400) << 40) + e.group_id)::bigint AS place
    FROM (
        SELECT d.*, (CASE @group_by::text WHEN 'pool' THEN d.pool_id WHEN 'llm_token' THEN d.llm_token_id ELSE 0 END)::bigint AS group_id
        FROM daily_usage d
        WHERE d.space_id = @space_id AND d.day >= @since
            AND (@pool_id::bigint = 0 OR d.pool_id = @pool_id) AND (@llm_token_id::bigint = 0 OR d.llm_token_id = @llm_token_id)) e) g
WHERE g.place < @before_place::bigint
GROUP BY g.day, g.group_id, g.place
ORDER BY g.day DESC, g.group_id DESC LIMIT @max_rows;

-- name: DailyUsageExistsForPool :one
-- A range in index order, for the reason that PoolHasLeases gives.
SELECT coalesce((SELECT d.pool_id FROM daily_usage d WHERE d.pool_id >= @id ORDER BY d.pool_id LIMIT 1) = @id, false)::boolean;
