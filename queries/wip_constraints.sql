-- name: WIPConstraintsOf :many
SELECT * FROM wip_constraints WHERE workflow_id = $1 ORDER BY id;
