-- +goose Up

CREATE TABLE agent_skills (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    space_id bigint NOT NULL REFERENCES spaces,
    key text NOT NULL,
    name text NOT NULL,
    description text,
    deprecated boolean NOT NULL,
    created_at timestamptz NOT NULL,
    CONSTRAINT agent_skills_key_unique UNIQUE (space_id, key)
);

CREATE TABLE agent_skill_versions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    space_id bigint NOT NULL REFERENCES spaces,
    agent_skill_id bigint NOT NULL REFERENCES agent_skills ON DELETE CASCADE,
    number integer NOT NULL,
    state text NOT NULL CHECK (state IN ('draft', 'ready', 'archived')),
    content text NOT NULL,
    description text,
    forked_from_id bigint REFERENCES agent_skill_versions ON DELETE SET NULL,
    created_at timestamptz NOT NULL,
    published_at timestamptz,
    CONSTRAINT agent_skill_versions_number_unique UNIQUE (agent_skill_id, number)
);
CREATE INDEX agent_skill_versions_of_space ON agent_skill_versions (space_id, id);
CREATE INDEX agent_skill_versions_of_skill ON agent_skill_versions (agent_skill_id, id);
CREATE INDEX agent_skill_versions_forked_from ON agent_skill_versions (forked_from_id);

-- Models that an instance admin has added to the built-in catalogue, or put in place of one in it.
CREATE TABLE llm_models (
    vendor text NOT NULL,
    model text NOT NULL,
    efforts text[] NOT NULL,
    default_effort text NOT NULL,
    deprecated boolean NOT NULL,
    -- US dollars per million tokens. Null is unknown.
    input_price double precision,
    output_price double precision,
    cache_read_price double precision,
    cache_write_price double precision,
    PRIMARY KEY (vendor, model)
);
