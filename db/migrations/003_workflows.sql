-- +goose Up

CREATE TABLE workflows (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    space_id bigint NOT NULL REFERENCES spaces,
    key text NOT NULL,
    name text NOT NULL,
    auto_advance_enabled boolean NOT NULL,
    created_at timestamptz NOT NULL,
    CONSTRAINT workflows_key_unique UNIQUE (space_id, key)
);

CREATE TABLE stages (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    space_id bigint NOT NULL REFERENCES spaces,
    workflow_id bigint NOT NULL REFERENCES workflows ON DELETE CASCADE,
    key text NOT NULL,
    name text NOT NULL,
    position integer NOT NULL,
    reentry_limit integer NOT NULL DEFAULT 3 CHECK (reentry_limit > 0),
    abandoned_work_detection boolean NOT NULL DEFAULT true,
    archived_at timestamptz,
    CONSTRAINT stages_key_unique UNIQUE (workflow_id, key)
);
CREATE INDEX stages_of_space ON stages (space_id, key);

CREATE TABLE checks (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    space_id bigint NOT NULL REFERENCES spaces,
    -- Never changes: rules, pools, results and frozen versions name a check by it.
    code text NOT NULL,
    name text NOT NULL,
    people_only boolean NOT NULL,
    -- Empty lets every pool set it. A deleted pool's id stays, so that deleting never opens the check up.
    pool_ids bigint[] NOT NULL,
    created_at timestamptz NOT NULL,
    CONSTRAINT checks_code_unique UNIQUE (space_id, code)
);
ALTER TABLE pools ADD CONSTRAINT pools_required_check_exists
    FOREIGN KEY (space_id, requires_check) REFERENCES checks (space_id, code);

CREATE TABLE stage_rules (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    space_id bigint NOT NULL REFERENCES spaces,
    stage_id bigint NOT NULL REFERENCES stages ON DELETE CASCADE,
    kind text NOT NULL,
    scope jsonb NOT NULL,
    position integer NOT NULL,
    pool_id bigint CONSTRAINT stage_rules_pool_exists REFERENCES pools,
    target text,
    check_code text,
    mode text,
    predicate text,
    action text,
    to_stage_id bigint CONSTRAINT stage_rules_destination_exists REFERENCES stages,
    hold_reason text,
    resolution text,
    created_at timestamptz NOT NULL,
    CONSTRAINT stage_rules_check_exists FOREIGN KEY (space_id, check_code) REFERENCES checks (space_id, code),
    CONSTRAINT stage_rules_are_whole CHECK (CASE kind
        WHEN 'assignment' THEN num_nulls(pool_id, target) = 0
        WHEN 'check' THEN num_nulls(check_code, mode) = 0
        WHEN 'sentinel' THEN num_nulls(predicate, action) = 0 AND (action = 'hold' OR to_stage_id IS NOT NULL)
        WHEN 'resolution' THEN action IS NOT NULL
        ELSE false END)
);
CREATE INDEX stage_rules_in_order ON stage_rules (stage_id, position, id);
CREATE INDEX stage_rules_leading_to ON stage_rules (to_stage_id) WHERE to_stage_id IS NOT NULL;

CREATE TABLE wip_constraints (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    space_id bigint NOT NULL REFERENCES spaces,
    workflow_id bigint NOT NULL REFERENCES workflows ON DELETE CASCADE,
    stage_ids bigint[] NOT NULL,
    max_tasks integer NOT NULL CHECK (max_tasks >= 0),
    created_at timestamptz NOT NULL
);
CREATE INDEX wip_constraints_of_workflow ON wip_constraints (workflow_id);
