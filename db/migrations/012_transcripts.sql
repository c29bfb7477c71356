-- +goose Up

CREATE TABLE lease_transcripts (
    lease_id bigint NOT NULL REFERENCES leases,
    attempt integer NOT NULL,
    seq integer NOT NULL,
    -- Where the batch lies in the lease's whole transcript, in bytes of JSON.
    start_offset bigint NOT NULL,
    end_offset bigint NOT NULL,
    entries json NOT NULL,
    PRIMARY KEY (lease_id, attempt, seq)
);
CREATE INDEX lease_transcripts_by_offset ON lease_transcripts (lease_id, end_offset);
