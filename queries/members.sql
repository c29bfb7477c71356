-- name: MemberRole :one
SELECT role FROM members WHERE space_id = $1 AND user_id = $2;

-- name: MemberRoles :many
SELECT DISTINCT role FROM members WHERE user_id = $1;

-- name: MemberSet :exec
INSERT INTO members (space_id, user_id, role) VALUES ($1, $2, $3)
ON CONFLICT (space_id, user_id) DO UPDATE SET role = excluded.role;

-- name: MembersList :many
SELECT sqlc.embed(u), m.role FROM members m JOIN users u ON u.id = m.user_id
WHERE m.space_id = @space_id AND m.user_id > @after_id ORDER BY m.user_id LIMIT @max_rows;

-- name: MemberDelete :execrows
DELETE FROM members WHERE space_id = $1 AND user_id = $2;
