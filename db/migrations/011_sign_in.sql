-- +goose Up

CREATE TABLE passwords (
    user_id bigint PRIMARY KEY REFERENCES users,
    hash text NOT NULL
);

-- One row for each signed-in browser.
CREATE TABLE sign_ins (
    token_hash bytea PRIMARY KEY,
    user_id bigint NOT NULL REFERENCES users,
    expires_at timestamptz NOT NULL
);
CREATE INDEX sign_ins_of_user ON sign_ins (user_id);

CREATE TABLE sign_in_links (
    token_hash bytea PRIMARY KEY,
    user_id bigint NOT NULL REFERENCES users,
    expires_at timestamptz NOT NULL
);
CREATE INDEX sign_in_links_of_user ON sign_in_links (user_id);

-- Keyed by the address as it was typed, so that being throttled does not show who has an account.
CREATE TABLE password_guesses (
    email_hash bytea PRIMARY KEY,
    guesses integer NOT NULL,
    forgotten_at timestamptz NOT NULL
);
CREATE INDEX password_guesses_by_age ON password_guesses (forgotten_at);

-- However a person is deactivated, reactivating them must not bring an old browser or link back.
-- +goose StatementBegin
CREATE FUNCTION end_sign_ins() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM sign_ins WHERE user_id = NEW.id;
    DELETE FROM sign_in_links WHERE user_id = NEW.id;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER deactivation_ends_sign_ins AFTER UPDATE OF deactivated_at ON users
    FOR EACH ROW WHEN (NEW.deactivated_at IS NOT NULL) EXECUTE FUNCTION end_sign_ins();
