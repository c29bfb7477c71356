-- name: LLMModelsList :many
SELECT * FROM llm_models;

-- name: LLMModelSet :exec
INSERT INTO llm_models (vendor, model, efforts, default_effort, deprecated, input_price, output_price, cache_read_price, cache_write_price)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
ON CONFLICT (vendor, model) DO UPDATE SET efforts = $3, default_effort = $4, deprecated = $5,
    input_price = $6, output_price = $7, cache_read_price = $8, cache_write_price = $9;

-- name: LLMModelDelete :execrows
DELETE FROM llm_models WHERE vendor = $1 AND model = $2;
