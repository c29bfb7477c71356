-- +goose Up

CREATE TABLE repositories (
    workflow_id bigint PRIMARY KEY REFERENCES workflows ON DELETE CASCADE,
    url text NOT NULL,
    base_branch text NOT NULL,
    branch_prefix text NOT NULL,
    credential text,
    username text NOT NULL,
    known_hosts text,
    merge_check text,
    -- Only an instance admin can send the instance's credentials to an address of their choosing.
    set_by_instance_admin boolean NOT NULL,
    updated_at timestamptz NOT NULL
);

-- A task's branch as it was last seen. The repository itself is the record.
CREATE TABLE task_branches (
    task_id bigint PRIMARY KEY REFERENCES tasks,
    -- The row counts only while the task's workflow has this repository.
    url text NOT NULL,
    name text NOT NULL,
    head text NOT NULL,
    -- A commit of the base branch from before head was merged, against which to show it afterwards.
    base_commit text NOT NULL,
    merged_commit text
);

-- One dispatch's copy of its task's branch. While it is open, there may be work that is not saved.
CREATE TABLE checkouts (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    lease_id bigint NOT NULL REFERENCES leases,
    attempt integer NOT NULL,
    space_id bigint NOT NULL,
    task_id bigint NOT NULL REFERENCES tasks,
    workflow_id bigint NOT NULL,
    -- A deferred lease may have a new token before its last worker has saved.
    token_hash bytea NOT NULL UNIQUE,
    branch text NOT NULL,
    start_commit text NOT NULL,
    base_commit text NOT NULL,
    opened_at timestamptz NOT NULL,
    closed_at timestamptz,
    -- The commit that its worker gave to be saved. Null until it has, even if its time ran out.
    final_commit text,
    saved_ref text NOT NULL DEFAULT '',
    saved_commit text NOT NULL DEFAULT '',
    failure text,
    CONSTRAINT checkouts_one_for_each_dispatch UNIQUE (lease_id, attempt)
);
CREATE INDEX checkouts_of_task ON checkouts (task_id, closed_at);
CREATE INDEX checkouts_open ON checkouts (workflow_id) WHERE closed_at IS NULL;

-- Work that a worker has handed over and the repository does not have yet.
CREATE TABLE checkout_packs (
    checkout_id bigint PRIMARY KEY REFERENCES checkouts,
    head text NOT NULL,
    pack bytea NOT NULL,
    kept_at timestamptz NOT NULL,
    rescue_after timestamptz NOT NULL
);
ALTER TABLE checkout_packs ALTER COLUMN pack SET STORAGE EXTERNAL;

CREATE TABLE rescues (
    task_id bigint NOT NULL REFERENCES tasks,
    ref text NOT NULL,
    head text NOT NULL,
    lease_id bigint NOT NULL REFERENCES leases,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (task_id, ref)
);

ALTER TABLE check_results ADD COLUMN commit_id text;
