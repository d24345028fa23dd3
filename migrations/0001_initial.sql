-- Runs unchanged on SQLite and PostgreSQL. Times are milliseconds since the epoch, money is
-- nano-dollars, and JSON is text, because JSONB would reorder users' keys.

CREATE TABLE users (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    folded_name TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL,
    password_hash TEXT NOT NULL,
    revision BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE sessions (
    token_hash TEXT PRIMARY KEY,
    user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    expires_at BIGINT NOT NULL
);

CREATE TABLE setup_tokens (
    token_hash TEXT PRIMARY KEY
);

CREATE TABLE sign_in_attempts (
    bucket TEXT PRIMARY KEY,
    attempts BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE api_keys (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    prefix TEXT NOT NULL,
    key_hash TEXT NOT NULL UNIQUE,
    user_id TEXT REFERENCES users ON DELETE CASCADE,
    created_at BIGINT NOT NULL
);

CREATE TABLE providers (
    name TEXT PRIMARY KEY,
    settings TEXT NOT NULL,
    revision BIGINT NOT NULL
);

-- What a provider lists and what a user edits are kept apart, so neither overwrites the other.
CREATE TABLE models (
    provider TEXT NOT NULL REFERENCES providers ON DELETE CASCADE,
    name TEXT NOT NULL,
    listed_prices TEXT,
    listed_output_limit BIGINT,
    edited_prices TEXT,
    edited_output_limit BIGINT,
    revision BIGINT NOT NULL,
    PRIMARY KEY (provider, name)
);

-- The ledger. It has no foreign keys: spending outlives whatever it was spent on.
CREATE TABLE calls (
    id TEXT PRIMARY KEY,
    created_at BIGINT NOT NULL,
    provider TEXT NOT NULL,
    model TEXT NOT NULL,
    purpose TEXT NOT NULL,
    job_id TEXT,
    subject TEXT,
    state TEXT NOT NULL,
    simulated BOOLEAN NOT NULL,
    cost BIGINT,
    cost_basis TEXT,
    input_tokens BIGINT,
    output_tokens BIGINT,
    cache_read_tokens BIGINT,
    cache_write_tokens BIGINT,
    reasoning_tokens BIGINT,
    http_status BIGINT,
    latency_ms BIGINT,
    first_token_ms BIGINT
);
CREATE INDEX calls_by_job ON calls (job_id, subject) WHERE job_id IS NOT NULL;

CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    state TEXT NOT NULL,
    done BIGINT NOT NULL,
    total BIGINT NOT NULL,
    spent BIGINT NOT NULL,
    unpriced_calls BIGINT NOT NULL,
    cap BIGINT NOT NULL,
    cap_is_explicit BOOLEAN NOT NULL,
    cancel_requested BOOLEAN NOT NULL,
    message TEXT,
    lease_holder TEXT,
    lease_expires_at BIGINT,
    created_by TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX jobs_by_lease ON jobs (lease_expires_at) WHERE lease_expires_at IS NOT NULL;

CREATE TABLE experiments (
    id TEXT PRIMARY KEY,
    title TEXT NOT NULL,
    search_text TEXT NOT NULL,
    synthetic BOOLEAN NOT NULL,
    format TEXT NOT NULL,
    protocol TEXT NOT NULL,
    model TEXT,
    notes TEXT NOT NULL,
    has_response BOOLEAN NOT NULL,
    revision BIGINT NOT NULL,
    created_by TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE sources (
    experiment_id TEXT PRIMARY KEY REFERENCES experiments ON DELETE CASCADE,
    request TEXT NOT NULL,
    response TEXT,
    original TEXT NOT NULL
);

CREATE TABLE candidates (
    id TEXT PRIMARY KEY,
    experiment_id TEXT NOT NULL REFERENCES experiments ON DELETE CASCADE,
    label TEXT NOT NULL,
    rationale TEXT NOT NULL,
    patch TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX candidates_by_experiment ON candidates (experiment_id, id);

CREATE TABLE scenarios (
    id TEXT PRIMARY KEY,
    experiment_id TEXT NOT NULL REFERENCES experiments ON DELETE CASCADE,
    label TEXT NOT NULL,
    patch TEXT NOT NULL,
    checks TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX scenarios_by_experiment ON scenarios (experiment_id, id);

CREATE TABLE batches (
    id TEXT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    experiment_id TEXT NOT NULL REFERENCES experiments ON DELETE CASCADE,
    model TEXT NOT NULL,
    protocol TEXT NOT NULL,
    judge TEXT NOT NULL,
    repeats BIGINT NOT NULL,
    concurrency BIGINT NOT NULL
);
CREATE INDEX batches_by_experiment ON batches (experiment_id, id);

-- The exact bodies that runs send, once each however often they are repeated.
CREATE TABLE run_requests (
    batch_id TEXT NOT NULL REFERENCES batches ON DELETE CASCADE,
    hash TEXT NOT NULL,
    notes TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (batch_id, hash)
);

-- A NULL candidate is the baseline, and a NULL scenario the original input.
CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    batch_id TEXT NOT NULL REFERENCES batches ON DELETE CASCADE,
    position BIGINT NOT NULL,
    candidate_id TEXT REFERENCES candidates ON DELETE CASCADE,
    scenario_id TEXT REFERENCES scenarios ON DELETE CASCADE,
    repetition BIGINT NOT NULL,
    request_hash TEXT NOT NULL,
    state TEXT NOT NULL,
    -- Until a run is done, Resume takes it up: to send it or, if it has a reply, to ask its judges.
    is_done BOOLEAN NOT NULL DEFAULT FALSE,
    next_rubric BIGINT,
    simulated BOOLEAN NOT NULL,
    finished_at BIGINT,
    latency_ms BIGINT,
    output_tokens BIGINT,
    cost BIGINT,
    cost_basis TEXT,
    error TEXT
);
CREATE UNIQUE INDEX runs_by_batch ON runs (batch_id, position);
CREATE INDEX runs_by_candidate ON runs (candidate_id) WHERE candidate_id IS NOT NULL;
CREATE INDEX runs_by_scenario ON runs (scenario_id) WHERE scenario_id IS NOT NULL;

-- Apart from `runs`, so that counting runs never reads their text.
CREATE TABLE run_outputs (
    run_id TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    started_at BIGINT NOT NULL,
    first_token_ms BIGINT,
    http_status BIGINT,
    provider_request_id TEXT,
    checks TEXT NOT NULL,
    reply TEXT,
    response TEXT
);
