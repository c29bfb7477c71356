-- +goose Up

CREATE TABLE webhooks (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    space_id bigint NOT NULL REFERENCES spaces,
    name text NOT NULL,
    format text NOT NULL CHECK (format IN ('standard', 'slack')),
    events text[] NOT NULL,
    -- Empty takes a move into any stage. A deleted stage's id stays, so that deleting never widens it.
    stage_ids bigint[] NOT NULL,
    -- The URL and the secret are each either sealed by the keyring or the name of a credential.
    url bytea,
    url_credential text,
    secret bytea,
    secret_credential text,
    -- As much of a sealed URL as may be shown.
    url_hint text,
    enabled boolean NOT NULL,
    created_at timestamptz NOT NULL,
    CONSTRAINT webhooks_name_unique UNIQUE (space_id, name),
    CONSTRAINT webhooks_are_whole CHECK (num_nulls(url, url_credential) = 1 AND num_nulls(secret, secret_credential) = 1)
);

CREATE TABLE webhook_deliveries (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    webhook_id bigint NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    -- Random, so that a receiver never takes a restored or another install's event for a repeat.
    message_id text NOT NULL DEFAULT 'msg_' || replace(gen_random_uuid()::text, '-', ''),
    event text NOT NULL,
    task_key text,
    body text NOT NULL,
    state text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'delivered', 'failed')),
    attempts integer NOT NULL DEFAULT 0,
    -- Since it was made or a person retried it. This is its place in the backoff.
    failures integer NOT NULL DEFAULT 0,
    last_status integer,
    last_error text,
    last_attempt_at timestamptz,
    next_attempt_at timestamptz,
    created_at timestamptz NOT NULL,
    CONSTRAINT webhook_deliveries_are_due_while_pending CHECK ((next_attempt_at IS NOT NULL) = (state = 'pending'))
);
CREATE INDEX webhook_deliveries_of_webhook ON webhook_deliveries (webhook_id, id);
CREATE INDEX webhook_deliveries_undelivered ON webhook_deliveries (webhook_id, state, id) WHERE state <> 'delivered';
CREATE INDEX webhook_deliveries_due ON webhook_deliveries (next_attempt_at) WHERE state = 'pending';
CREATE INDEX webhook_deliveries_to_prune ON webhook_deliveries (last_attempt_at) WHERE state <> 'pending';

-- The last lease, in the order in which they ended, whose log and transcript have been pruned.
CREATE TABLE log_retention (
    singleton boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    ended_at timestamptz NOT NULL DEFAULT 'epoch',
    lease_id bigint NOT NULL DEFAULT 0
);
INSERT INTO log_retention DEFAULT VALUES;
CREATE INDEX leases_ended ON leases (ended_at, id) WHERE ended_at IS NOT NULL;

-- A pruned delivery keeps its row, for the sender's id, and has an empty event.
CREATE INDEX inbound_deliveries_to_prune ON inbound_deliveries (received_at) WHERE event <> '';

-- For the metrics.
ALTER TABLE outbox ADD COLUMN queued_at timestamptz NOT NULL DEFAULT now();
CREATE INDEX tasks_open_and_held ON tasks (space_id) WHERE hold IS NOT NULL AND resolution IS NULL AND archived_at IS NULL;
