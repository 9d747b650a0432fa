CREATE TABLE patchproof_journals (
    run_id     TEXT PRIMARY KEY,
    -- Only this start of the run may write.
    turn       BIGINT NOT NULL,
    held_until TIMESTAMPTZ NOT NULL,
    lines      BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE patchproof_events (
    run_id TEXT NOT NULL REFERENCES patchproof_journals ON DELETE CASCADE,
    -- From 1.
    number BIGINT NOT NULL,
    line   TEXT NOT NULL,
    PRIMARY KEY (run_id, number)
);

CREATE TABLE patchproof_files (
    run_id   TEXT NOT NULL REFERENCES patchproof_journals ON DELETE CASCADE,
    name     TEXT NOT NULL,
    contents BYTEA NOT NULL,
    PRIMARY KEY (run_id, name)
);

CREATE TABLE patchproof_cache (key TEXT PRIMARY KEY, value TEXT NOT NULL, used TIMESTAMPTZ NOT NULL);
CREATE INDEX patchproof_cache_by_use ON patchproof_cache (used);
