-- Gives every table that grows a row for each lease that SeedHistory wrote, all but a little of it finished with.
-- Each unusual ending is common here, since an index of such rows grows too.
UPDATE leases SET state = 'lost' WHERE ended_at IS NOT NULL AND id % 4 = 0;
UPDATE leases SET attempt = 1, dispatched_at = created_at, claimed_at = created_at, stopped_at = ended_at WHERE ended_at IS NOT NULL;
UPDATE tasks t SET resolution = 'completed', resolved_at = now(), resolved_in_stay = stay FROM stages s WHERE s.id = t.stage_id AND s.key = 'done';
UPDATE tasks SET hold = '{}', archived_at = CASE WHEN id % 2 = 0 THEN now() END WHERE resolution IS NOT NULL AND id % 3 = 0;
INSERT INTO checks (space_id, code, name, people_only, pool_ids, created_at) VALUES (1, 'tests', '', false, '{}', now());
INSERT INTO inbound_sources (space_id, key, scheme, secret, created_at) VALUES (1, 'forge', 'token', '', now());
INSERT INTO webhooks (space_id, name, format, events, stage_ids, url, secret, enabled, created_at) VALUES (1, 'chat', 'slack', '{}', '{}', '', '', true, now());

INSERT INTO stage_entries SELECT task_id, 1, 1 FROM leases;
INSERT INTO check_results SELECT task_id, 1, 'tests', 'passed', '', '', now() FROM leases;
INSERT INTO dependencies (task_id, blocker_id, until) SELECT id, id - 1, 'resolved' FROM tasks WHERE id > 1;
INSERT INTO comments (task_id, body, actor, created_at) SELECT task_id, '', '', now() FROM leases;
INSERT INTO attachments (task_id, name, version, content_type, size, sha256, actor, created_at) SELECT task_id, 'a', 1, '', 0, '', '', now() FROM leases;
INSERT INTO attachment_contents SELECT id, '' FROM attachments;
INSERT INTO pool_losses SELECT task_id, 1, 1 FROM leases;
INSERT INTO task_branches SELECT task_id, '', '', '', '' FROM leases;
INSERT INTO rescues SELECT task_id, '', '', id, now() FROM leases;
INSERT INTO github_links (task_id, home) SELECT task_id, '' FROM leases;
INSERT INTO questions (space_id, task_id, lease_id, pool_id, question, asked_at, state) SELECT 1, task_id, id, 1, '', now(), 'dismissed' FROM leases;

INSERT INTO lease_pulses SELECT id, now(), now() FROM leases;
INSERT INTO lease_reports SELECT id, '' FROM leases;
INSERT INTO lease_logs SELECT id, 1, 0, 0, 1, '', true FROM leases;
INSERT INTO lease_transcripts SELECT id, 1, 0, 0, 1, '[]' FROM leases;
INSERT INTO lease_usage (lease_id, attempt, space_id, task_id, llm_token_id, unpriced, created_at, reported_at)
SELECT id, 1, 1, task_id, 1, id % 2 = 0, now(), now() FROM leases;
INSERT INTO daily_usage SELECT 1, now() - id * interval '1 day', 1, 1, 0, 0, 0, 0, 0 FROM leases;
INSERT INTO checkouts (lease_id, attempt, space_id, task_id, workflow_id, token_hash, branch, start_commit, base_commit, opened_at, closed_at)
SELECT id, 1, 1, task_id, 1, int8send(id), '', '', '', now(), now() FROM leases;

INSERT INTO inbound_deliveries (source_id, delivery_id, headers, event, received_at) SELECT 1, id, '{}', '{}', now() FROM leases;
INSERT INTO inbound_matches (space_id, delivery_id, rule_id, action, state, task_id, pool_id, created_at)
SELECT 1, id, 1, 'comment', 'done', id, 1, now() FROM inbound_deliveries;
INSERT INTO webhook_deliveries (webhook_id, event, body, state, last_attempt_at, created_at)
SELECT 1, '', '', (ARRAY['delivered', 'failed'])[1 + id % 2], now(), now() FROM leases;
INSERT INTO idempotency_keys SELECT 'user:1', id, '', '', now() FROM leases;
