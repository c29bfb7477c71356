-- name: DueAdmissionAdd :exec
INSERT INTO due_admissions (space_id) VALUES ($1);

-- name: DueAdmissionSpaces :many
SELECT space_id FROM due_admissions GROUP BY space_id ORDER BY min(id);

-- name: DueAdmissionsTake :exec
DELETE FROM due_admissions WHERE space_id = $1;
