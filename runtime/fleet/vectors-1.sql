CREATE EXTENSION IF NOT EXISTS vector;

-- A row has all the passages of one source file, so a file is either whole or absent. The three
-- arrays have an item for each passage.
CREATE TABLE patchproof_vectors (
    model TEXT NOT NULL,
    blob BYTEA NOT NULL,
    start_lines BIGINT[] NOT NULL,
    end_lines BIGINT[] NOT NULL,
    embeddings vector[] NOT NULL,
    used DATE NOT NULL DEFAULT current_date,
    PRIMARY KEY (model, blob)
);

CREATE INDEX patchproof_vectors_by_use ON patchproof_vectors (used);
