-- Log sources, observers, and what observers found.

CREATE TABLE log_sources (
    name TEXT PRIMARY KEY,
    settings TEXT NOT NULL,
    revision BIGINT NOT NULL
);

CREATE TABLE provider_observers (
    provider TEXT PRIMARY KEY REFERENCES providers ON DELETE CASCADE,
    observers TEXT NOT NULL,
    revision BIGINT NOT NULL
);

-- The provider's observers when the batch began. It is history, and is never acted on.
ALTER TABLE batches ADD COLUMN observers TEXT;
ALTER TABLE run_outputs ADD COLUMN tracking TEXT;
ALTER TABLE runs ADD COLUMN external_evidence TEXT;
CREATE INDEX runs_with_evidence ON runs (batch_id, position) WHERE external_evidence IS NOT NULL;
