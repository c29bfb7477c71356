-- +goose Up

CREATE TABLE leases (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    space_id bigint NOT NULL REFERENCES spaces,
    pool_id bigint NOT NULL CONSTRAINT leases_pool_exists REFERENCES pools,
    worker_version_id bigint NOT NULL CONSTRAINT leases_version_exists REFERENCES worker_versions,
    runtime text NOT NULL,
    subject_kind text NOT NULL CHECK (subject_kind IN ('task', 'workflow', 'space')),
    subject_id bigint NOT NULL,
    task_id bigint REFERENCES tasks,
    origin text NOT NULL,
    -- The task's stay in which the lease was minted or adopted.
    stay integer NOT NULL,
    priority integer NOT NULL,
    millicpus bigint NOT NULL,
    created_at timestamptz NOT NULL,
    state text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'dispatched', 'running', 'paused',
        'deferred', 'cancelling', 'succeeded', 'failed', 'cancelled', 'killed', 'lost')),
    -- Its pool's place at the subject, kept from the first dispatch until its last worker has stopped.
    holds_place boolean NOT NULL DEFAULT false,
    -- Its pool slot and vCPU, kept from each dispatch until that worker has stopped.
    holds_room boolean NOT NULL DEFAULT false,
    -- What a pending lease was last seen to wait for. Null asks admission to look again.
    waiting_on text,
    waits_noted text[] NOT NULL DEFAULT '{}',
    attempt integer NOT NULL DEFAULT 0,
    token_nonce text NOT NULL DEFAULT '',
    max_lifetime_seconds integer,
    dispatched_at timestamptz,
    expires_at timestamptz,
    worker_started_at timestamptz,
    claimed_at timestamptz,
    cancel_deadline timestamptz,
    -- The person whose cancel will hold the task when the lease ends.
    cancel_holder text,
    deferred_until timestamptz,
    deferred_seconds bigint NOT NULL DEFAULT 0,
    -- When the worker's turn ended, by the lease ending or deferring.
    stopped_at timestamptz,
    ended_at timestamptz,
    reason text,
    report_digest bytea,
    -- Its task's workflow when it was dispatched, so that a transfer does not widen its worker's reach.
    task_workflow_id bigint,
    CONSTRAINT leases_end_when_final CHECK
        ((ended_at IS NOT NULL) = (state IN ('succeeded', 'failed', 'cancelled', 'killed', 'lost'))),
    CONSTRAINT leases_work_in_their_room CHECK
        (holds_room OR state NOT IN ('dispatched', 'running', 'paused', 'cancelling')),
    CONSTRAINT leases_take_room_in_their_place CHECK (holds_place OR NOT holds_room)
);
CREATE UNIQUE INDEX leases_one_started ON leases (pool_id, subject_kind, subject_id) WHERE holds_place;
CREATE UNIQUE INDEX leases_one_waiting ON leases (pool_id, subject_kind, subject_id)
    WHERE state = 'pending' AND NOT holds_place;
CREATE INDEX leases_at_subject ON leases (subject_kind, subject_id, pool_id, id);
CREATE INDEX leases_active ON leases (subject_kind, subject_id) WHERE ended_at IS NULL;
CREATE INDEX leases_queue ON leases (pool_id, priority DESC, id) WHERE state = 'pending';
CREATE INDEX leases_queue_sizes ON leases (pool_id, millicpus) WHERE state = 'pending';
CREATE INDEX leases_awaiting_worker ON leases (pool_id, millicpus) WHERE state = 'pending' AND waiting_on = 'no_worker';
CREATE INDEX leases_unreviewed ON leases (space_id, id) WHERE state = 'pending' AND waiting_on IS NULL;
CREATE INDEX leases_using_room ON leases (pool_id) INCLUDE (space_id, millicpus, expires_at) WHERE holds_room;
CREATE INDEX leases_lost ON leases (ended_at) WHERE state = 'lost';
CREATE INDEX leases_of_space ON leases (space_id, id);
CREATE INDEX leases_in_state ON leases (space_id, state, id);
CREATE INDEX leases_of_pool ON leases (pool_id, id);
CREATE INDEX leases_of_version ON leases (worker_version_id);

-- Apart from leases, so that a heartbeat never waits for a transaction that holds the lease's row.
CREATE TABLE lease_pulses (
    lease_id bigint PRIMARY KEY REFERENCES leases,
    beat_at timestamptz NOT NULL,
    forwarded_at timestamptz NOT NULL,
    progress text
) WITH (fillfactor = 50);

CREATE TABLE lease_reports (
    lease_id bigint PRIMARY KEY REFERENCES leases,
    -- Text, because jsonb would rewrite or refuse numbers that JSON allows.
    details text NOT NULL
);

CREATE TABLE lease_logs (
    lease_id bigint NOT NULL REFERENCES leases,
    attempt integer NOT NULL,
    seq integer NOT NULL,
    -- Where the chunk lies in the lease's whole log, in bytes.
    start_offset bigint NOT NULL,
    end_offset bigint NOT NULL,
    body text NOT NULL,
    final boolean NOT NULL,
    PRIMARY KEY (lease_id, attempt, seq)
);
CREATE INDEX lease_logs_by_offset ON lease_logs (lease_id, end_offset);

-- A pool's lost leases on a task since they were last reset.
CREATE TABLE pool_losses (
    task_id bigint NOT NULL REFERENCES tasks,
    pool_id bigint NOT NULL REFERENCES pools,
    losses integer NOT NULL,
    blocked boolean NOT NULL DEFAULT false,
    PRIMARY KEY (task_id, pool_id)
);
CREATE INDEX pool_losses_of_pool ON pool_losses (pool_id);

-- Spaces whose admission was left for a later transaction. No key is unique, so that a
-- transaction that holds one space's lock never waits on another's row.
CREATE TABLE due_admissions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    space_id bigint NOT NULL
);

-- What Temporal has yet to be told. Messages about one subject merge into one row.
CREATE TABLE outbox (
    kind text NOT NULL,
    subject_id bigint NOT NULL,
    needs_start boolean NOT NULL,
    signal text NOT NULL,
    urgent boolean NOT NULL,
    -- Changes with each merge, so that the relay removes only what it has sent.
    revision bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    not_before timestamptz NOT NULL DEFAULT '-infinity',
    -- Until then the signal waits for a later one to merge with. A start never waits.
    lingers_until timestamptz NOT NULL DEFAULT '-infinity',
    PRIMARY KEY (kind, subject_id)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);
CREATE INDEX outbox_in_order ON outbox (urgent DESC, revision);
