-- name: DailyUsageAdd :exec
INSERT INTO daily_usage AS d (space_id, pool_id, llm_token_id, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens,
    micro_usd, day)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, date_trunc('day', @now::timestamptz, 'UTC'))
ON CONFLICT (space_id, day, pool_id, llm_token_id) DO UPDATE SET input_tokens = d.input_tokens + excluded.input_tokens,
    output_tokens = d.output_tokens + excluded.output_tokens, cache_read_tokens = d.cache_read_tokens + excluded.cache_read_tokens,
    cache_write_tokens = d.cache_write_tokens + excluded.cache_write_tokens, micro_usd = d.micro_usd + excluded.micro_usd;
