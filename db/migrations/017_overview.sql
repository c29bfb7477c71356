-- +goose Up

-- The overview enters each table by time, so that it reads its window and nothing older.
-- The condition is always true. It keeps a planner that has no statistics yet from seeking one task here.
CREATE INDEX tasks_by_creation ON tasks (space_id, created_at) WHERE created_at IS NOT NULL;
CREATE INDEX tasks_by_completion ON tasks (space_id, resolved_at) WHERE resolution = 'completed';
CREATE INDEX timeline_moves ON timeline_entries (space_id, at) WHERE kind IN ('task_transitioned', 'task_transferred');
CREATE INDEX leases_by_end ON leases (space_id, ended_at) WHERE ended_at IS NOT NULL;
CREATE INDEX leases_by_stop ON leases (space_id, stopped_at) WHERE dispatched_at IS NOT NULL;
