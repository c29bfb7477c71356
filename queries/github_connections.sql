-- name: GitHubConnectionSet :one
INSERT INTO github_connections AS c (workflow_id, space_id, settings, home, set_by_instance_admin) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (workflow_id) DO UPDATE
SET settings = excluded.settings, home = excluded.home, set_by_instance_admin = excluded.set_by_instance_admin,
    revision = DEFAULT, state = DEFAULT, problem = NULL, failures = 0, retry_at = NULL, scanned_at = NULL, token_expires_at = NULL,
    seen_until = CASE WHEN c.home = excluded.home THEN c.seen_until END, token = CASE WHEN c.home = excluded.home THEN c.token END,
    repository_key = CASE WHEN c.home = excluded.home THEN c.repository_key ELSE '' END
RETURNING *;

-- name: GitHubConnectionGet :one
SELECT * FROM github_connections WHERE workflow_id = $1;

-- name: GitHubConnectionsList :many
SELECT * FROM github_connections WHERE space_id = @space_id AND workflow_id > @after_id ORDER BY workflow_id LIMIT @max_rows;

-- name: GitHubConnectionIDs :many
SELECT workflow_id FROM github_connections;

-- name: GitHubConnectionExistsIn :one
SELECT EXISTS (SELECT FROM github_connections WHERE space_id = $1);

-- name: GitHubConnectionDelete :exec
DELETE FROM github_connections WHERE workflow_id = $1;

-- name: GitHubConnectionHurry :one
UPDATE github_connections SET revision = DEFAULT, scanned_at = NULL, retry_at = CASE WHEN state = 'rate_limited' THEN retry_at END
WHERE workflow_id = $1 RETURNING *;

-- name: GitHubConnectionRecord :exec
UPDATE github_connections
SET state = $3, problem = $4, failures = $5, retry_at = $6, synced_at = $7, scanned_at = $8, seen_until = $9, token = $10, token_expires_at = $11,
    repository_key = $12, default_branch = $13
WHERE workflow_id = $1 AND revision = $2;

-- name: GitHubSkipSet :exec
INSERT INTO github_skips AS s (workflow_id, issue_number, reason) VALUES ($1, $2, $3)
ON CONFLICT (workflow_id, issue_number) DO UPDATE SET reason = excluded.reason WHERE s.reason <> excluded.reason;

-- name: GitHubSkipDelete :exec
DELETE FROM github_skips WHERE workflow_id = $1 AND issue_number = $2;

-- name: GitHubSkipsKeep :exec
DELETE FROM github_skips WHERE workflow_id = @workflow_id AND issue_number <> ALL(@issue_numbers::integer[]);

-- name: GitHubSkipsList :many
SELECT issue_number AS issue, reason FROM github_skips WHERE workflow_id = @workflow_id ORDER BY issue_number DESC LIMIT @max_rows;
