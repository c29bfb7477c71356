-- +goose Up

CREATE EXTENSION IF NOT EXISTS pg_trgm;

CREATE TABLE tasks (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    space_id bigint NOT NULL REFERENCES spaces,
    key text NOT NULL CONSTRAINT tasks_key_unique UNIQUE,
    workflow_id bigint NOT NULL CONSTRAINT tasks_workflow_exists REFERENCES workflows,
    stage_id bigint NOT NULL CONSTRAINT tasks_stage_exists REFERENCES stages,
    type text,
    priority integer,
    labels text[] NOT NULL,
    properties jsonb NOT NULL,
    parent_id bigint REFERENCES tasks,
    assignee text,
    external_id text,
    hold jsonb,
    resolution text CHECK (resolution IN ('completed', 'cancelled', 'duplicate')),
    resolved_at timestamptz,
    resolved_by text,
    resolved_in_stay integer,
    archived_at timestamptz,
    created_by text NOT NULL,
    created_at timestamptz NOT NULL,
    -- Counts the task's entries into stages. "Since it entered its stage" compares this, not clocks.
    stay integer NOT NULL DEFAULT 0,
    stage_entered_at timestamptz NOT NULL,
    -- The assignment rules that have yet to mint in this stay, and whether the entry itself still owes them.
    owed_rule_ids bigint[] NOT NULL DEFAULT '{}',
    owed_by_entry boolean NOT NULL DEFAULT false,
    sentinel_errors integer NOT NULL DEFAULT 0,
    -- When the rules next need to look at the task though nothing has changed. Sweeps visit only these.
    review_at timestamptz,
    -- The full WIP constraint that keeps a sentinel rule from moving it.
    wip_wait_id bigint,
    -- Dispatches since a person last acted. A task that a worker created counts against its origin.
    unattended_dispatches integer NOT NULL DEFAULT 0,
    origin_task_id bigint REFERENCES tasks
);
CREATE INDEX tasks_of_space ON tasks (space_id, id);
CREATE INDEX tasks_of_workflow ON tasks (workflow_id, id);
CREATE INDEX tasks_at_stage ON tasks (stage_id, id);
CREATE INDEX tasks_open_at_stage ON tasks (stage_id, id) WHERE resolution IS NULL AND archived_at IS NULL;
-- The tasks that a change of a stage's rules can affect, as TasksMarkDueAtStages has it.
CREATE INDEX tasks_subject_to_rules ON tasks (stage_id)
    WHERE archived_at IS NULL AND (resolved_in_stay IS DISTINCT FROM stay OR (resolved_by = 'system' AND owed_rule_ids <> '{}'));
CREATE INDEX tasks_archived ON tasks (space_id, id) WHERE archived_at IS NOT NULL;
CREATE INDEX tasks_held ON tasks (space_id, id) WHERE hold IS NOT NULL;
CREATE INDEX tasks_of_parent ON tasks (parent_id, id) WHERE parent_id IS NOT NULL;
CREATE INDEX tasks_of_assignee ON tasks (assignee, id) WHERE assignee IS NOT NULL;
CREATE INDEX tasks_of_type ON tasks (space_id, type, id) WHERE type IS NOT NULL;
CREATE INDEX tasks_labelled ON tasks USING gin (labels);
CREATE INDEX tasks_to_review ON tasks (space_id, review_at, id) WHERE review_at IS NOT NULL;
CREATE INDEX tasks_waiting_for_wip ON tasks (wip_wait_id, stage_entered_at) WHERE wip_wait_id IS NOT NULL;
CREATE UNIQUE INDEX tasks_external_id_unique ON tasks (space_id, external_id) WHERE external_id IS NOT NULL;

-- Apart from tasks, so that moving a task neither reads its text nor touches the search index.
CREATE TABLE task_texts (
    task_id bigint PRIMARY KEY REFERENCES tasks,
    title text NOT NULL,
    description text NOT NULL,
    space_id bigint NOT NULL
);

-- Makes a word of each character of the scripts that need no spaces, so that even one has a trigram.
CREATE FUNCTION searchable(text) RETURNS text IMMUTABLE LANGUAGE sql
    RETURN regexp_replace($1, '[\u0800-\U0010FFFF]', ' \& ', 'g');

-- A GIN index gives all its matches at once, in no order. So it is asked for one shelf at a time: a
-- space's tasks within a run of ids.
CREATE FUNCTION shelf_key(space_id bigint, shelf bigint) RETURNS bigint[] IMMUTABLE LANGUAGE sql
    RETURN ARRAY[(space_id << 32) + shelf];
CREATE FUNCTION shelf_of(task_id bigint) RETURNS bigint IMMUTABLE LANGUAGE sql RETURN task_id / 32768;

CREATE INDEX task_texts_search ON task_texts
    USING gin (shelf_key(space_id, shelf_of(task_id)), searchable(' ' || title || E'\n' || description) gin_trgm_ops)
    -- The entries that are still pending are read for every shelf.
    WITH (gin_pending_list_limit = 256);
-- Statistics could only tempt the planner away from the index, and gathering them reads every sampled text.
ALTER INDEX task_texts_search ALTER COLUMN 1 SET STATISTICS 0;
ALTER INDEX task_texts_search ALTER COLUMN 2 SET STATISTICS 0;

CREATE TABLE stage_entries (
    task_id bigint NOT NULL REFERENCES tasks,
    stage_id bigint NOT NULL,
    entries integer NOT NULL,
    PRIMARY KEY (task_id, stage_id)
);

CREATE TABLE check_results (
    task_id bigint NOT NULL REFERENCES tasks,
    space_id bigint NOT NULL,
    code text NOT NULL,
    state text NOT NULL CHECK (state IN ('pending', 'passed', 'failed')),
    summary text,
    actor text NOT NULL,
    updated_at timestamptz NOT NULL,
    PRIMARY KEY (task_id, code),
    CONSTRAINT check_results_check_exists FOREIGN KEY (space_id, code) REFERENCES checks (space_id, code)
);
CREATE INDEX check_results_of_check ON check_results (space_id, code);

CREATE TABLE dependencies (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    task_id bigint NOT NULL REFERENCES tasks,
    blocker_id bigint NOT NULL REFERENCES tasks,
    until text NOT NULL CHECK (until IN ('resolved', 'completed')),
    from_stage_id bigint CONSTRAINT dependencies_stage_exists REFERENCES stages,
    CONSTRAINT dependencies_unique UNIQUE (task_id, blocker_id),
    CHECK (task_id <> blocker_id)
);
CREATE INDEX dependencies_on_blocker ON dependencies (blocker_id);
CREATE INDEX dependencies_from_stage ON dependencies (from_stage_id) WHERE from_stage_id IS NOT NULL;

CREATE TABLE comments (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    task_id bigint NOT NULL REFERENCES tasks,
    body text NOT NULL,
    actor text NOT NULL,
    created_at timestamptz NOT NULL
);
CREATE INDEX comments_of_task ON comments (task_id, id);

-- Written under the space's lock, so within a space ids rise in commit order.
CREATE TABLE timeline_entries (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    space_id bigint NOT NULL,
    task_id bigint NOT NULL REFERENCES tasks,
    kind text NOT NULL,
    actor text NOT NULL,
    at timestamptz NOT NULL,
    data jsonb NOT NULL
);
CREATE INDEX timeline_of_task ON timeline_entries (task_id, id);
CREATE INDEX timeline_of_space ON timeline_entries (space_id, id);
