-- name: RepositorySet :one
INSERT INTO repositories (workflow_id, url, base_branch, branch_prefix, credential, username, known_hosts, merge_check,
    set_by_instance_admin, updated_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
ON CONFLICT (workflow_id) DO UPDATE
SET url = excluded.url, base_branch = excluded.base_branch, branch_prefix = excluded.branch_prefix,
    credential = excluded.credential, username = excluded.username, known_hosts = excluded.known_hosts,
    merge_check = excluded.merge_check, set_by_instance_admin = excluded.set_by_instance_admin, updated_at = excluded.updated_at
RETURNING *;

-- name: RepositoryGet :one
SELECT * FROM repositories WHERE workflow_id = $1;

-- name: RepositoryDelete :exec
DELETE FROM repositories WHERE workflow_id = $1;
