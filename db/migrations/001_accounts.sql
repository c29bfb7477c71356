-- +goose Up

CREATE TABLE instance (
    singleton boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    -- Carried by containers and the Temporal namespace, so that two installs never sweep each other's work.
    install_id text NOT NULL DEFAULT left(replace(gen_random_uuid()::text, '-', ''), 12),
    lease_key text NOT NULL DEFAULT gen_random_uuid()::text || gen_random_uuid()::text,
    -- When the last outage ended, and when a server last showed that there is none now.
    up_since timestamptz,
    alive_at timestamptz,
    -- What servers write to their admin-token files, sealed. One that cannot open it has the wrong key.
    admin_token bytea
);
INSERT INTO instance DEFAULT VALUES;

CREATE TABLE spaces (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key text NOT NULL CONSTRAINT spaces_key_unique UNIQUE,
    name text NOT NULL,
    max_millicpus bigint CHECK (max_millicpus >= 0),
    default_max_lifetime_seconds integer CHECK (default_max_lifetime_seconds > 0),
    max_unattended_dispatches integer NOT NULL DEFAULT 50 CHECK (max_unattended_dispatches > 0),
    last_task_number bigint NOT NULL DEFAULT 0,
    archived_at timestamptz,
    created_at timestamptz NOT NULL
);

CREATE TABLE users (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    email text NOT NULL,
    name text NOT NULL,
    instance_admin boolean NOT NULL,
    deactivated_at timestamptz,
    created_at timestamptz NOT NULL
);
CREATE UNIQUE INDEX users_email_unique ON users (lower(email));

CREATE TABLE members (
    space_id bigint NOT NULL REFERENCES spaces,
    user_id bigint NOT NULL REFERENCES users,
    role text NOT NULL CHECK (role IN ('read', 'write', 'admin')),
    PRIMARY KEY (space_id, user_id)
);
CREATE INDEX members_of_user ON members (user_id);
