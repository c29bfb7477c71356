-- name: MemberRole :one
SELECT role FROM members WHERE space_id = $1 AND user_id = $2;

-- name: MemberRoles :many
SELECT DISTINCT role FROM members WHERE user_id = $1;
