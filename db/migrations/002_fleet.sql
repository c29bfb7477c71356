-- +goose Up

CREATE TABLE images (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    space_id bigint NOT NULL REFERENCES spaces,
    ref text NOT NULL,
    name text NOT NULL,
    description text,
    deprecated boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL,
    CONSTRAINT images_ref_unique UNIQUE (space_id, ref)
);

CREATE TABLE workers (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    space_id bigint NOT NULL REFERENCES spaces,
    kind text NOT NULL CHECK (kind IN ('Agent', 'Runner', 'Classifier')),
    key text NOT NULL,
    name text NOT NULL,
    description text,
    created_at timestamptz NOT NULL,
    CONSTRAINT workers_key_unique UNIQUE (space_id, key)
);

CREATE TABLE worker_versions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    space_id bigint NOT NULL REFERENCES spaces,
    worker_id bigint NOT NULL REFERENCES workers ON DELETE CASCADE,
    number integer NOT NULL,
    state text NOT NULL CHECK (state IN ('draft', 'ready', 'archived')),
    -- Not jsonb, which would reorder the keys and rewrite the numbers of a classifier's questions.
    spec json NOT NULL,
    -- Unlike a text's, its length is not known without reading it.
    spec_bytes integer NOT NULL GENERATED ALWAYS AS (octet_length(spec::text)) STORED,
    -- What the spec refers to, so that nothing in use is deleted. The sidecars' images are included.
    image_ids bigint[] NOT NULL DEFAULT '{}',
    skill_version_ids bigint[] NOT NULL DEFAULT '{}',
    -- The worker and its sidecars together, which is what the ceilings count.
    millicpus bigint NOT NULL CHECK (millicpus > 0),
    forked_from_id bigint REFERENCES worker_versions ON DELETE SET NULL,
    created_at timestamptz NOT NULL,
    published_at timestamptz,
    CONSTRAINT worker_versions_number_unique UNIQUE (worker_id, number)
);
CREATE INDEX worker_versions_of_space ON worker_versions (space_id, id);
CREATE INDEX worker_versions_of_worker ON worker_versions (worker_id, id);
CREATE INDEX worker_versions_forked_from ON worker_versions (forked_from_id);
CREATE INDEX worker_versions_using_image ON worker_versions USING gin (image_ids);
CREATE INDEX worker_versions_carrying_skill ON worker_versions USING gin (skill_version_ids);

CREATE TABLE pools (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    space_id bigint NOT NULL REFERENCES spaces,
    name text NOT NULL,
    worker_kind text NOT NULL CHECK (worker_kind IN ('Agent', 'Runner', 'Classifier')),
    worker_version_id bigint NOT NULL CONSTRAINT pools_version_exists REFERENCES worker_versions,
    runtime text NOT NULL CHECK (runtime IN ('container', 'external')),
    size integer NOT NULL CHECK (size >= 0),
    paused boolean NOT NULL DEFAULT false,
    -- Set when stopping the whole space paused it, so that resuming the space leaves other pauses alone.
    paused_by_stop boolean NOT NULL DEFAULT false,
    debug boolean NOT NULL DEFAULT false,
    max_lifetime_seconds integer CHECK (max_lifetime_seconds > 0),
    lease_scopes text[] NOT NULL,
    requires_check text,
    archived_at timestamptz,
    created_at timestamptz NOT NULL,
    CONSTRAINT pools_name_unique UNIQUE (space_id, name)
);
CREATE INDEX pools_pinning_version ON pools (worker_version_id);

CREATE TABLE api_tokens (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    token_hash bytea NOT NULL UNIQUE,
    user_id bigint REFERENCES users,
    pool_id bigint REFERENCES pools ON DELETE CASCADE,
    created_at timestamptz NOT NULL,
    CONSTRAINT api_tokens_have_one_owner CHECK (num_nonnulls(user_id, pool_id) = 1)
);
CREATE INDEX api_tokens_of_user ON api_tokens (user_id);
CREATE INDEX api_tokens_of_pool ON api_tokens (pool_id);
