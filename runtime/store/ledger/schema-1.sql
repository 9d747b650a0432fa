CREATE TABLE patchproof_runs (
    run_id     TEXT PRIMARY KEY,
    -- Microseconds since 1970. It orders the queue and the list.
    created    BIGINT NOT NULL,
    origin     TEXT NOT NULL,
    kind       TEXT NOT NULL,
    repo       TEXT NOT NULL,
    issue      BIGINT,
    state      TEXT NOT NULL,
    -- JSON: what a worker is to do. A run of the command line has none.
    work       TEXT,
    approved   BIGINT NOT NULL DEFAULT 0,
    -- 1 while nobody has confirmed that its sender may write.
    doubtful   BIGINT NOT NULL DEFAULT 0,
    -- What the dispatcher has yet to act on: start, approve or cancel.
    command    TEXT,
    -- The cost at which it stops, and the number of the latest start. An earlier start can change nothing.
    allowance  DOUBLE PRECISION NOT NULL DEFAULT 0,
    turn       BIGINT NOT NULL DEFAULT 0,
    -- In a fleet, Temporal's id for the execution that has it.
    execution  TEXT,
    title      TEXT,
    result     TEXT,
    reason     TEXT,
    pr_url     TEXT,
    cost_usd   DOUBLE PRECISION,
    tokens     BIGINT NOT NULL DEFAULT 0,
    seconds    DOUBLE PRECISION NOT NULL DEFAULT 0
);
CREATE INDEX patchproof_runs_by_time ON patchproof_runs (created, run_id);
CREATE INDEX patchproof_runs_by_state ON patchproof_runs (state, created);
CREATE INDEX patchproof_runs_by_subject ON patchproof_runs (issue, state);
CREATE INDEX patchproof_runs_with_command ON patchproof_runs (command) WHERE command IS NOT NULL;

CREATE TABLE patchproof_deliveries (id TEXT PRIMARY KEY, run_id TEXT NOT NULL);
CREATE TABLE patchproof_spending (day TEXT PRIMARY KEY, cost_usd DOUBLE PRECISION NOT NULL);
CREATE TABLE patchproof_keys (name TEXT PRIMARY KEY, value TEXT NOT NULL);
