-- Reviews, their threads and replies, the agent's runs, and where an imported experiment came from.

ALTER TABLE candidates ADD COLUMN edit_groups TEXT NOT NULL DEFAULT '[]';
ALTER TABLE candidates ADD COLUMN revision BIGINT NOT NULL DEFAULT 1;

ALTER TABLE experiments ADD COLUMN provenance TEXT NOT NULL DEFAULT '[]';
-- Counts the changes to its discussion, so that a page can ask cheaply whether there are any.
ALTER TABLE experiments ADD COLUMN discussion_revision BIGINT NOT NULL DEFAULT 0;

-- It came in a bundle: it was paid for elsewhere, and is never resumed here.
ALTER TABLE jobs ADD COLUMN is_imported BOOLEAN NOT NULL DEFAULT FALSE;

-- The dispatch or MCP session whose allowance paid for it.
ALTER TABLE batches ADD COLUMN allowance_id TEXT;
CREATE INDEX batches_by_allowance ON batches (allowance_id) WHERE allowance_id IS NOT NULL;

CREATE TABLE reviews (
    id TEXT PRIMARY KEY,
    experiment_id TEXT NOT NULL REFERENCES experiments ON DELETE CASCADE,
    kind TEXT NOT NULL,
    summary TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX reviews_by_experiment ON reviews (experiment_id, id);

-- The snapshot names a candidate, a scenario and runs, and outlives them all.
CREATE TABLE threads (
    id TEXT PRIMARY KEY,
    experiment_id TEXT NOT NULL REFERENCES experiments ON DELETE CASCADE,
    snapshot TEXT NOT NULL,
    resolved BOOLEAN NOT NULL
);
CREATE INDEX threads_by_experiment ON threads (experiment_id, id);

-- A draft has an owner and no review.
CREATE TABLE comments (
    id TEXT PRIMARY KEY,
    thread_id TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
    review_id TEXT REFERENCES reviews ON DELETE CASCADE,
    owner TEXT,
    position BIGINT NOT NULL,
    body TEXT NOT NULL,
    -- Its author knows that the response may have changed since the snapshot.
    keeps_snapshot BOOLEAN NOT NULL,
    created_by TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX comments_by_thread ON comments (thread_id);
CREATE INDEX comments_by_review ON comments (review_id);

CREATE TABLE replies (
    id TEXT PRIMARY KEY,
    review_id TEXT NOT NULL REFERENCES reviews ON DELETE CASCADE,
    comment_index BIGINT,
    body TEXT NOT NULL,
    by_agent BOOLEAN NOT NULL,
    created_by TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX replies_by_review ON replies (review_id, id);

CREATE TABLE dispatches (
    id TEXT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    review_id TEXT NOT NULL REFERENCES reviews ON DELETE CASCADE,
    agent TEXT NOT NULL,
    exit_code BIGINT,
    -- While the agent runs: its first process, and that process's start in seconds since the epoch.
    process_id BIGINT,
    process_started_at BIGINT
);
CREATE INDEX dispatches_running ON dispatches (process_id) WHERE process_id IS NOT NULL;
CREATE INDEX dispatches_by_review ON dispatches (review_id, id);

CREATE TABLE dispatch_output (
    dispatch_id TEXT NOT NULL REFERENCES dispatches ON DELETE CASCADE,
    position BIGINT NOT NULL,
    is_stderr BOOLEAN NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (dispatch_id, position)
);
