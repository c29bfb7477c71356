-- +goose Up

-- A rule outlives its pool, its subject and its template's workflow, so that it can say why it
-- no longer starts anything.
CREATE TABLE scheduled_rules (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    space_id bigint NOT NULL REFERENCES spaces,
    name text,
    -- A rule leases a pool at a subject, or creates a task from a template.
    pool_id bigint REFERENCES pools ON DELETE SET NULL,
    subject_kind text CHECK (subject_kind IN ('task', 'workflow', 'space')),
    subject_id bigint,
    template jsonb,
    cron text,
    time_zone text,
    every_seconds integer CHECK (every_seconds > 0),
    enabled boolean NOT NULL,
    created_at timestamptz NOT NULL,
    -- No time up to this one is due: it has been run, or lies before the rule's last edit.
    spent_until timestamptz NOT NULL,
    last_tick jsonb,
    -- The last task that the rule created, which later ticks wait for.
    last_task_id bigint REFERENCES tasks,
    CONSTRAINT scheduled_rules_name_unique UNIQUE (space_id, name),
    CONSTRAINT scheduled_rules_have_one_clock CHECK (num_nonnulls(cron, every_seconds) = 1),
    CONSTRAINT scheduled_rules_do_one_thing CHECK (num_nonnulls(subject_id, template) = 1)
);
CREATE INDEX scheduled_rules_of_space ON scheduled_rules (space_id, id);
CREATE INDEX scheduled_rules_of_pool ON scheduled_rules (pool_id);
