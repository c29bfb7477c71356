-- +goose Up

-- The results of writes that carried an Idempotency-Key, stored by the transaction that made them.
CREATE TABLE idempotency_keys (
    owner text NOT NULL,
    key text NOT NULL,
    request_digest bytea NOT NULL,
    -- Sealed, because a result can hold a token.
    sealed_result bytea NOT NULL,
    created_at timestamptz NOT NULL,
    CONSTRAINT idempotency_keys_used_once PRIMARY KEY (owner, key)
);
CREATE INDEX idempotency_keys_by_age ON idempotency_keys (created_at);
