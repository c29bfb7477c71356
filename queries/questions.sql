-- name: QuestionCreate :exec
INSERT INTO questions (space_id, task_id, lease_id, pool_id, question, asked_at) VALUES ($1, $2, $3, $4, $5, $6);

-- name: QuestionsOpenOn :many
SELECT * FROM questions WHERE task_id = $1 AND state = 'open' ORDER BY id;

-- name: QuestionAnswer :exec
UPDATE questions SET state = 'answered', answer = $2, closed_by = $3, closed_at = $4, restart_owed = true WHERE id = $1;

-- name: QuestionsDismiss :exec
UPDATE questions SET state = 'dismissed', closed_by = $3, closed_at = $4 WHERE task_id = $1 AND pool_id = $2 AND state = 'open';

-- name: QuestionsTakeRestarts :many
UPDATE questions SET restart_owed = false WHERE task_id = $1 AND restart_owed RETURNING lease_id;

-- name: QuestionViews :many
-- A task id of zero means any task. The branches keep each filter on its own index.
SELECT sqlc.embed(q), t.key AS task_key, p.name AS pool_name
FROM questions q JOIN tasks t ON t.id = q.task_id JOIN pools p ON p.id = q.pool_id
WHERE q.id = ANY(ARRAY(
    (SELECT a.id FROM questions a WHERE a.task_id = @task_id AND a.id < @before_id AND (a.state = 'open' OR NOT @only_open::boolean)
        ORDER BY a.id DESC LIMIT @max_rows)
    UNION ALL
    (SELECT b.id FROM questions b WHERE @task_id = 0 AND @only_open AND b.space_id = @space_id AND b.id < @before_id AND b.state = 'open'
        ORDER BY b.id DESC LIMIT @max_rows)
    UNION ALL
    -- A range, for BoardPosition's reason.
    (SELECT c.id FROM questions c WHERE @task_id = 0 AND NOT @only_open AND c.space_id >= @space_id AND c.space_id <= @space_id
        AND c.id < @before_id ORDER BY c.space_id DESC, c.id DESC LIMIT @max_rows)))
ORDER BY q.id DESC;
