-- name: CheckFind :one
SELECT * FROM checks WHERE space_id = @space_id AND (id = @id OR code = @code);
