-- The blind lab, shadow evaluation and the league.

-- Assay's own spenders, which are accounted like keys.
INSERT INTO key_names VALUES
    ('00000000-0000-7000-8000-000000000001', 'internal:shadow-evaluation'),
    ('00000000-0000-7000-8000-000000000002', 'internal:lab');

CREATE TABLE labs (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    title TEXT NOT NULL,
    criteria TEXT NOT NULL,
    effort TEXT,
    -- What its trials send. NULL once it is rated.
    lab_case TEXT,
    is_saved BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE lab_trials (
    lab_id TEXT NOT NULL REFERENCES labs ON DELETE CASCADE,
    label TEXT NOT NULL,
    model TEXT NOT NULL,
    state TEXT NOT NULL,
    -- What it was confirmed at.
    most_cost BIGINT,
    figures TEXT,
    scores TEXT,
    first_visible_ms BIGINT,
    PRIMARY KEY (lab_id, label)
);

-- One row: the settings, the lease, and the latest run.
CREATE TABLE shadow_state (
    id BIGINT PRIMARY KEY,
    settings TEXT,
    addresses TEXT NOT NULL DEFAULT '{}',
    revision BIGINT NOT NULL DEFAULT 0,
    lease_holder TEXT,
    lease_expires_at BIGINT NOT NULL DEFAULT 0,
    stop_requested BOOLEAN NOT NULL DEFAULT FALSE,
    started_at BIGINT NOT NULL DEFAULT 0,
    replays BIGINT NOT NULL DEFAULT 0,
    spent BIGINT NOT NULL DEFAULT 0,
    message TEXT NOT NULL DEFAULT '',
    day BIGINT NOT NULL DEFAULT 0,
    replays_today BIGINT NOT NULL DEFAULT 0
);
INSERT INTO shadow_state (id) VALUES (1);

-- Its request and answer are in Chat Completions.
CREATE TABLE shadow_samples (
    id TEXT PRIMARY KEY,
    key_id TEXT NOT NULL REFERENCES api_keys ON DELETE CASCADE,
    route TEXT NOT NULL,
    task TEXT NOT NULL,
    model TEXT NOT NULL,
    simulated BOOLEAN NOT NULL,
    latency_ms BIGINT NOT NULL,
    cost BIGINT,
    request_bytes BIGINT NOT NULL,
    answer_bytes BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    request TEXT NOT NULL,
    response TEXT NOT NULL
);
CREATE INDEX shadow_samples_by_task ON shadow_samples (task, id, expires_at, model);
CREATE INDEX shadow_samples_by_expiry ON shadow_samples (expires_at);

-- A candidate gets each sample once. Its answer and the judge's reasons are text, so they go with the sample.
CREATE TABLE shadow_claims (
    sample_id TEXT NOT NULL REFERENCES shadow_samples ON DELETE CASCADE,
    candidate TEXT NOT NULL,
    match_id TEXT NOT NULL UNIQUE,
    reasons TEXT,
    response TEXT,
    PRIMARY KEY (sample_id, candidate)
);

-- No text.
CREATE TABLE shadow_matches (
    id TEXT PRIMARY KEY,
    sample_id TEXT NOT NULL,
    task TEXT NOT NULL,
    production TEXT NOT NULL,
    candidate TEXT NOT NULL,
    outcome TEXT NOT NULL,
    figures TEXT NOT NULL,
    -- Random. The audit takes the lowest first, and shows the candidate on the left if it is even.
    lot BIGINT NOT NULL,
    vote TEXT,
    applied_in BIGINT,
    created_at BIGINT NOT NULL
);

-- How many requests were drawn, and how many of those could not be kept.
CREATE TABLE shadow_coverage (
    day BIGINT NOT NULL,
    task TEXT NOT NULL,
    drawn BIGINT NOT NULL,
    left_out BIGINT NOT NULL,
    PRIMARY KEY (day, task)
);

CREATE TABLE league_applications (
    version BIGINT PRIMARY KEY,
    changes TEXT NOT NULL,
    is_rolled_back BOOLEAN NOT NULL,
    created_by TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
