-- name: WorkflowFind :one
SELECT * FROM workflows WHERE space_id = @space_id AND (id = @id OR key = @key);
