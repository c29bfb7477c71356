-- name: GitHubLinkGet :one
SELECT * FROM github_links WHERE task_id = $1;

-- name: GitHubLinkTaskOfIssue :one
-- Not a join: so many links have no issue that the planner may start from the space's tasks.
SELECT l.task_id FROM github_links l
WHERE l.repository_key = @repository_key AND l.issue_number = @issue_number
    AND (SELECT t.space_id FROM tasks t WHERE t.id = l.task_id) = @space_id::bigint;

-- name: GitHubLinksOfOpenIssues :many
SELECT l.* FROM stages s JOIN tasks t ON t.stage_id = s.id JOIN github_links l ON l.task_id = t.id
WHERE s.workflow_id = $1 AND t.resolution IS NULL AND t.archived_at IS NULL AND l.repository_key = $2 AND l.issue_state = 'open';

-- name: GitHubLinksRehome :exec
UPDATE github_links l SET home = @home, due = l.due + (t.resolution IS NULL)::integer FROM tasks t
WHERE t.id = l.task_id AND t.workflow_id = @workflow_id AND l.repository_key = @repository_key AND l.home <> @home;

-- name: GitHubLinkSave :exec
-- A row that exists keeps its due, to which other transactions add.
INSERT INTO github_links (task_id, home, repository_key, due, issue_number, issue_digest, text_digest, labels, issue_state,
    pull_number, pull_state, pull_title, notice_on, notice_id, notice_body, heard, stall, problem)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18)
ON CONFLICT (task_id) DO UPDATE
SET home = excluded.home, repository_key = excluded.repository_key,
    issue_number = excluded.issue_number, issue_digest = excluded.issue_digest, text_digest = excluded.text_digest,
    labels = excluded.labels, issue_state = excluded.issue_state, pull_number = excluded.pull_number, pull_state = excluded.pull_state,
    pull_title = excluded.pull_title, notice_on = excluded.notice_on, notice_id = excluded.notice_id,
    notice_body = excluded.notice_body, heard = excluded.heard, stall = excluded.stall, problem = excluded.problem;

-- name: GitHubLinksMarkDue :many
-- Gives the workflows of those tasks that are in a connected one.
WITH connected AS (
    SELECT t.id, c.home, c.workflow_id FROM github_connections c JOIN tasks t ON t.workflow_id = c.workflow_id
    WHERE c.space_id = @space_id AND t.id = ANY(@task_ids::bigint[])
), marked AS (
    INSERT INTO github_links AS l (task_id, home, due) SELECT id, home, 1 FROM connected
    ON CONFLICT (task_id) DO UPDATE SET due = l.due + 1, home = excluded.home WHERE l.home = excluded.home OR l.repository_key = ''
)
SELECT DISTINCT workflow_id FROM connected;

-- name: GitHubOpenTaskIDs :many
SELECT t.id FROM stages s JOIN tasks t ON t.stage_id = s.id
WHERE s.workflow_id = $1 AND t.resolution IS NULL AND t.archived_at IS NULL;

-- name: GitHubLinksDue :many
SELECT l.* FROM github_links l JOIN tasks t ON t.id = l.task_id
WHERE l.home = @home AND l.due > 0 AND l.repository_key IN ('', @repository_key::text) AND t.workflow_id = @workflow_id ORDER BY l.task_id;

-- name: GitHubLinkRest :exec
UPDATE github_links SET due = 0 WHERE task_id = $1 AND due = $2;
