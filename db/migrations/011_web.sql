-- +goose Up

CREATE TABLE passwords (
    user_id bigint PRIMARY KEY REFERENCES users,
    hash text NOT NULL
);

-- One row for each signed-in browser.
CREATE TABLE sign_ins (
    token_hash bytea PRIMARY KEY,
    user_id bigint NOT NULL REFERENCES users,
    expires_at timestamptz NOT NULL
);
CREATE INDEX sign_ins_of_user ON sign_ins (user_id);

CREATE TABLE sign_in_links (
    token_hash bytea PRIMARY KEY,
    user_id bigint NOT NULL REFERENCES users,
    expires_at timestamptz NOT NULL
);
CREATE INDEX sign_in_links_of_user ON sign_in_links (user_id);

-- Keyed by the address as it was typed, so that being throttled does not show who has an account.
CREATE TABLE password_guesses (
    email_hash bytea PRIMARY KEY,
    guesses integer NOT NULL,
    forgotten_at timestamptz NOT NULL
);
CREATE INDEX password_guesses_by_age ON password_guesses (forgotten_at);

-- However a person is deactivated, reactivating them must not bring an old browser or link back.
-- +goose StatementBegin
CREATE FUNCTION end_sign_ins() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM sign_ins WHERE user_id = NEW.id;
    DELETE FROM sign_in_links WHERE user_id = NEW.id;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER deactivation_ends_sign_ins AFTER UPDATE OF deactivated_at ON users
    FOR EACH ROW WHEN (NEW.deactivated_at IS NOT NULL) EXECUTE FUNCTION end_sign_ins();

-- A board's column: open tasks first, and then by latest arrival.
CREATE INDEX tasks_on_board ON tasks (stage_id, (resolution IS NULL), stage_entered_at, id) WHERE archived_at IS NULL;
CREATE INDEX check_results_pending ON check_results (space_id, code) WHERE state = 'pending';

-- rules.InScope, for a list that cannot take each task to the engine. It decides nothing.
CREATE FUNCTION in_scope(t tasks, scope jsonb) RETURNS boolean LANGUAGE sql STABLE RETURN
    coalesce(scope ->> 'task_type', '') IN ('', coalesce(t.type, ''))
    AND coalesce(scope ->> 'label', '') = ANY(t.labels || ''::text)
    AND t.properties @> coalesce(nullif(scope -> 'properties', 'null'), '{}')
    AND coalesce(scope ->> 'parent_state', '') IN ('', 'any', coalesce(
        (SELECT CASE WHEN p.resolution IS NULL THEN 'open' ELSE 'resolved' END FROM tasks p WHERE p.id = t.parent_id), 'none'));

-- All that waits for a person. Holds come last, so that a flood of them hides nothing else from a
-- reader who stops early.
CREATE VIEW needs AS
SELECT r.space_id, 'failed_run'::text AS kind, ''::text AS cause, 0::bigint AS task_id,
    (CASE WHEN r.last_tick ->> 'outcome' = 'failed' THEN 0 ELSE l.id END)::bigint AS lease_id, r.id AS rule_id,
    coalesce(r.name, 'Scheduled rule ' || r.id)::text AS title,
    coalesce(CASE WHEN r.last_tick ->> 'outcome' = 'failed' THEN r.last_tick ->> 'reason' END, l.reason, l.state, '')::text AS reason,
    (CASE WHEN r.last_tick ->> 'outcome' = 'failed' THEN (r.last_tick ->> 'ran_at')::timestamptz ELSE l.ended_at END)::timestamptz AS since
FROM scheduled_rules r
-- A lease that fails at a task holds the task instead.
LEFT JOIN LATERAL (
    SELECT x.id, x.state, x.reason, x.ended_at FROM leases x
    WHERE r.subject_kind <> 'task' AND x.subject_kind = r.subject_kind AND x.subject_id = r.subject_id AND x.pool_id = r.pool_id
    ORDER BY x.id DESC LIMIT 1
) l ON true
WHERE r.enabled AND (r.last_tick ->> 'outcome' = 'failed' OR l.state IN ('failed', 'killed', 'lost'))
UNION ALL
SELECT c.space_id, 'approval', c.code, t.id, 0, 0, c.name, coalesce(r.summary, ''), r.updated_at
FROM checks c
JOIN check_results r ON r.space_id = c.space_id AND r.code = c.code AND r.state = 'pending'
JOIN tasks t ON t.id = r.task_id AND t.resolution IS NULL AND t.archived_at IS NULL
WHERE c.people_only
UNION ALL
-- A person's check that nothing has asked for, and that keeps an idle task out of the stage that a rule would move it to.
SELECT c.space_id, 'approval', c.code, t.id, 0, 0, c.name, '', t.stage_entered_at
FROM checks c
CROSS JOIN LATERAL (
    SELECT move.stage_id, array_agg(jsonb_build_array(move.scope, gate.scope)) AS scope_pairs FROM stage_rules gate
    JOIN stage_rules move ON move.to_stage_id = gate.stage_id AND move.predicate <> 'any_failed'
    WHERE gate.space_id = c.space_id AND gate.check_code = c.code AND gate.mode = 'require'
    GROUP BY move.stage_id
) gated
JOIN tasks t ON t.stage_id = gated.stage_id AND t.resolution IS NULL AND t.archived_at IS NULL AND t.hold IS NULL
WHERE c.people_only
    AND EXISTS (SELECT FROM unnest(gated.scope_pairs) pair WHERE in_scope(t, pair -> 0) AND in_scope(t, pair -> 1))
    AND NOT EXISTS (SELECT FROM check_results r WHERE r.task_id = t.id AND (r.code = c.code OR r.state <> 'passed'))
    AND NOT EXISTS (SELECT FROM leases l WHERE l.subject_kind = 'task' AND l.subject_id = t.id AND l.ended_at IS NULL)
UNION ALL
SELECT t.space_id, 'hold', t.hold ->> 'cause', t.id, 0, 0, '', t.hold ->> 'reason', (t.hold ->> 'at')::timestamptz
FROM tasks t
WHERE t.hold IS NOT NULL AND t.resolution IS NULL AND t.archived_at IS NULL;
