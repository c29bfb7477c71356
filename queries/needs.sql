-- name: NeedsCount :one
SELECT count(*) FROM (SELECT FROM needs WHERE space_id = ANY(@space_ids::bigint[]) LIMIT @up_to) some_needs;

-- name: NeedsList :many
SELECT n.space_id, n.kind, n.cause, n.lease_id, n.rule_id, n.title, left(n.reason, 1000)::text AS reason, n.since,
    coalesce((SELECT t.key FROM tasks t WHERE t.id = n.task_id), '')::text AS task_key,
    coalesce((SELECT x.title FROM task_texts x WHERE x.task_id = n.task_id), '')::text AS task_title
FROM (SELECT * FROM needs WHERE needs.space_id = ANY(@space_ids::bigint[]) LIMIT @up_to) n
ORDER BY n.space_id, n.kind, n.cause, n.since, n.task_id, n.rule_id;
