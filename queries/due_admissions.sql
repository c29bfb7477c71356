-- name: DueAdmissionAdd :exec
INSERT INTO due_admissions (space_id) VALUES ($1);

-- name: SpaceIDsWithDueWork :many
SELECT s.id FROM spaces s
WHERE s.id IN (SELECT space_id FROM due_admissions)
    OR (SELECT min(t.review_at) FROM tasks t WHERE t.space_id = s.id AND t.review_at IS NOT NULL) <= @now::timestamptz;

-- name: DueAdmissionsTake :exec
DELETE FROM due_admissions WHERE space_id = $1;
