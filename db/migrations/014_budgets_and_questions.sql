-- +goose Up

ALTER TABLE spaces
    ADD task_budget_micro_usd bigint CHECK (task_budget_micro_usd >= 0),
    ADD daily_budget_micro_usd bigint CHECK (daily_budget_micro_usd >= 0);

ALTER TABLE pools
    ADD lease_budget_micro_usd bigint CHECK (lease_budget_micro_usd >= 0),
    ADD wait_for_llm_token boolean NOT NULL DEFAULT false;

-- How many of the day's dispatches have usage with no known price.
ALTER TABLE daily_usage ADD unpriced integer NOT NULL DEFAULT 0;
CREATE INDEX lease_usage_unpriced_in_space ON lease_usage (space_id, reported_at) WHERE unpriced;

-- When a space's queues next need admitting because an LLM token comes back. As in due_admissions,
-- no key is unique.
CREATE TABLE llm_token_waits (
    space_id bigint NOT NULL,
    until timestamptz NOT NULL
);
CREATE INDEX leases_queue_versions ON leases (pool_id, worker_version_id, waiting_on) WHERE state = 'pending';

CREATE TABLE questions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    space_id bigint NOT NULL,
    task_id bigint NOT NULL REFERENCES tasks,
    lease_id bigint NOT NULL UNIQUE REFERENCES leases,
    pool_id bigint NOT NULL,
    question text NOT NULL,
    asked_at timestamptz NOT NULL,
    state text NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'answered', 'dismissed')),
    answer text,
    closed_by text,
    closed_at timestamptz,
    -- Answered, but another hold has so far kept its pool from being started again.
    restart_owed boolean NOT NULL DEFAULT false,
    CONSTRAINT questions_have_answer_when_answered CHECK ((answer IS NOT NULL) = (state = 'answered'))
);
CREATE INDEX questions_of_task ON questions (task_id, id);
CREATE INDEX questions_of_space ON questions (space_id, id);
CREATE INDEX questions_open ON questions (space_id, id) WHERE state = 'open';
