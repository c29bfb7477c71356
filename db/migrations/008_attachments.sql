-- +goose Up

CREATE TABLE attachments (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    task_id bigint NOT NULL REFERENCES tasks,
    name text NOT NULL,
    version integer NOT NULL,
    content_type text NOT NULL,
    size bigint NOT NULL,
    sha256 text NOT NULL,
    actor text NOT NULL,
    created_at timestamptz NOT NULL,
    CONSTRAINT attachments_version_unique UNIQUE (task_id, name, version)
);
CREATE INDEX attachments_of_task ON attachments (task_id, id);

CREATE TABLE attachment_contents (
    attachment_id bigint PRIMARY KEY REFERENCES attachments ON DELETE CASCADE,
    content bytea NOT NULL
);
-- Compressing would lengthen the time for which an upload holds its space's lock.
ALTER TABLE attachment_contents ALTER content SET STORAGE EXTERNAL;
