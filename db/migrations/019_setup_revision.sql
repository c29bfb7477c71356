-- +goose Up

-- A space's setup is the rows of the tables below. Servers keep what they have read of it for as
-- long as this stays the same.
ALTER TABLE spaces ADD setup_revision text NOT NULL DEFAULT gen_random_uuid();

-- +goose StatementBegin
CREATE FUNCTION note_setup_change() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    changed record := coalesce(NEW, OLD);
    changed_space_id bigint;
BEGIN
    IF TG_TABLE_NAME = 'repositories' THEN
        SELECT space_id INTO changed_space_id FROM workflows WHERE id = changed.workflow_id;
    ELSE
        changed_space_id := changed.space_id;
    END IF;
    UPDATE spaces SET setup_revision = DEFAULT WHERE id = changed_space_id;
    -- For the transaction itself, which read the revision as it began. No setting silences INFO.
    RAISE INFO 'the setup has changed' USING ERRCODE = 'CD001';
    RETURN NULL;
END
$$;
-- +goose StatementEnd

CREATE TRIGGER setup_changes AFTER INSERT OR UPDATE OR DELETE ON workflows FOR EACH ROW EXECUTE FUNCTION note_setup_change();
CREATE TRIGGER setup_changes AFTER INSERT OR UPDATE OR DELETE ON stages FOR EACH ROW EXECUTE FUNCTION note_setup_change();
CREATE TRIGGER setup_changes AFTER INSERT OR UPDATE OR DELETE ON stage_rules FOR EACH ROW EXECUTE FUNCTION note_setup_change();
CREATE TRIGGER setup_changes AFTER INSERT OR UPDATE OR DELETE ON wip_constraints FOR EACH ROW EXECUTE FUNCTION note_setup_change();
CREATE TRIGGER setup_changes AFTER INSERT OR UPDATE OR DELETE ON repositories FOR EACH ROW EXECUTE FUNCTION note_setup_change();
CREATE TRIGGER setup_changes AFTER INSERT OR UPDATE OR DELETE ON pools FOR EACH ROW EXECUTE FUNCTION note_setup_change();
CREATE TRIGGER setup_changes AFTER INSERT OR UPDATE OR DELETE ON worker_versions FOR EACH ROW EXECUTE FUNCTION note_setup_change();
-- Of these two, only the parts that are written under the space's lock.
CREATE TRIGGER setup_changes AFTER INSERT OR UPDATE OF enabled, events, stage_ids OR DELETE ON webhooks
    FOR EACH ROW EXECUTE FUNCTION note_setup_change();
CREATE TRIGGER setup_changes AFTER INSERT OR DELETE ON github_connections FOR EACH ROW EXECUTE FUNCTION note_setup_change();
