-- +goose Up

CREATE TABLE inbound_sources (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    space_id bigint NOT NULL REFERENCES spaces,
    key text NOT NULL,
    scheme text NOT NULL CHECK (scheme IN ('github', 'standard', 'token')),
    -- Sealed by the keyring.
    secret bytea NOT NULL,
    created_at timestamptz NOT NULL,
    CONSTRAINT inbound_sources_key_unique UNIQUE (space_id, key)
);

CREATE TABLE inbound_rules (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    space_id bigint NOT NULL REFERENCES spaces,
    source_id bigint NOT NULL REFERENCES inbound_sources ON DELETE CASCADE,
    name text,
    action text NOT NULL CHECK (action IN ('dispatch_worker', 'comment', 'create_task')),
    condition text,
    task text,
    -- A rule outlives its pool, so that its matches can say why they start nothing.
    pool_id bigint REFERENCES pools ON DELETE SET NULL,
    body text,
    template jsonb,
    external_id text,
    enabled boolean NOT NULL,
    created_at timestamptz NOT NULL,
    CONSTRAINT inbound_rules_name_unique UNIQUE (space_id, name)
);
CREATE INDEX inbound_rules_of_source ON inbound_rules (source_id, id);
CREATE INDEX inbound_rules_of_pool ON inbound_rules (pool_id);

CREATE TABLE inbound_deliveries (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    source_id bigint NOT NULL CONSTRAINT inbound_deliveries_source_exists REFERENCES inbound_sources ON DELETE CASCADE,
    -- The sender's id for it. Deliveries that have none are all distinct.
    delivery_id text,
    headers jsonb NOT NULL,
    -- Text, because jsonb would rewrite numbers and reorder keys.
    event text NOT NULL,
    received_at timestamptz NOT NULL,
    UNIQUE (source_id, delivery_id)
);
CREATE INDEX inbound_deliveries_of_source ON inbound_deliveries (source_id, id);

-- Written under the space's lock, so ids rise in the order of arrival. The queued ones are the
-- dispatch queue. A match outlives its rule and its pool, and keeps their ids.
CREATE TABLE inbound_matches (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    space_id bigint NOT NULL,
    delivery_id bigint NOT NULL REFERENCES inbound_deliveries ON DELETE CASCADE,
    rule_id bigint NOT NULL,
    action text NOT NULL,
    state text NOT NULL CHECK (state IN ('queued', 'done', 'failed')),
    reason text,
    task_id bigint REFERENCES tasks,
    pool_id bigint,
    lease_id bigint,
    created_at timestamptz NOT NULL,
    CONSTRAINT inbound_matches_queue_for_something CHECK (state <> 'queued' OR num_nulls(task_id, pool_id) = 0)
);
CREATE INDEX inbound_matches_of_delivery ON inbound_matches (delivery_id, id);
CREATE INDEX inbound_queue_of_task ON inbound_matches (task_id, pool_id, id) WHERE state = 'queued';
CREATE INDEX inbound_queue_of_space ON inbound_matches (space_id, id) WHERE state = 'queued';

-- For rules that find their task by property=value. Moving a task that has no properties does not touch it.
CREATE INDEX tasks_by_property ON tasks USING gin (properties jsonb_path_ops) WHERE properties <> '{}' AND archived_at IS NULL;
