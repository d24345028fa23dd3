-- Tables, pipelines, their runs, and the judgments that runs have bought.

CREATE TABLE data_tables (
    id TEXT PRIMARY KEY,
    -- NULL while its rows are being stored.
    details TEXT,
    created_at BIGINT NOT NULL
);

-- A table's rows, and what a run's steps made, a few hundred items to a chunk.
CREATE TABLE chunks (
    -- A table or a run.
    owner TEXT NOT NULL,
    part TEXT NOT NULL,
    position BIGINT NOT NULL,
    items TEXT NOT NULL,
    PRIMARY KEY (owner, part, position)
);

CREATE TABLE pipelines (
    id TEXT PRIMARY KEY,
    created_by TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE pipeline_versions (
    pipeline_id TEXT NOT NULL REFERENCES pipelines ON DELETE CASCADE,
    version BIGINT NOT NULL,
    table_id TEXT NOT NULL REFERENCES data_tables,
    spec TEXT NOT NULL,
    is_declared BOOLEAN NOT NULL,
    revision BIGINT NOT NULL,
    PRIMARY KEY (pipeline_id, version)
);

CREATE TABLE prompt_revisions (
    pipeline_id TEXT NOT NULL REFERENCES pipelines ON DELETE CASCADE,
    task TEXT NOT NULL,
    revision BIGINT NOT NULL,
    prompt TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (pipeline_id, task, revision)
);

CREATE TABLE pipeline_runs (
    job_id TEXT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    pipeline_id TEXT NOT NULL REFERENCES pipelines,
    version BIGINT NOT NULL,
    table_id TEXT NOT NULL REFERENCES data_tables,
    -- As it was when the run started.
    spec TEXT NOT NULL,
    options TEXT NOT NULL,
    -- NULL until the rows are drawn.
    drawn TEXT
);
CREATE INDEX pipeline_runs_by_version ON pipeline_runs (pipeline_id, version);

CREATE TABLE steps (
    run_id TEXT NOT NULL REFERENCES pipeline_runs ON DELETE CASCADE,
    task TEXT NOT NULL,
    position BIGINT NOT NULL,
    step TEXT NOT NULL,
    PRIMARY KEY (run_id, task)
);

-- A model at one address, with one system message. Judgments of one context are compatible.
CREATE TABLE judge_contexts (
    digest TEXT PRIMARY KEY,
    model TEXT NOT NULL,
    form TEXT NOT NULL,
    system_message TEXT NOT NULL
);

CREATE TABLE judgments (
    id TEXT PRIMARY KEY,
    context TEXT NOT NULL REFERENCES judge_contexts,
    -- The digests of its rows, in the order that they were shown.
    hand TEXT NOT NULL,
    message TEXT NOT NULL,
    state TEXT NOT NULL,
    findings TEXT NOT NULL,
    error TEXT,
    raw TEXT,
    cost BIGINT,
    simulated BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX judgments_by_context ON judgments (context, id);

-- A judgment lasts for as long as any step uses it.
CREATE TABLE step_judgments (
    run_id TEXT NOT NULL REFERENCES pipeline_runs ON DELETE CASCADE,
    task TEXT NOT NULL,
    judgment_id TEXT NOT NULL REFERENCES judgments,
    row_keys TEXT NOT NULL,
    is_reused BOOLEAN NOT NULL,
    PRIMARY KEY (run_id, task, judgment_id)
);
CREATE INDEX step_judgments_by_judgment ON step_judgments (judgment_id);

-- Steps that are asking a model now. A later one with the same context and rows waits for their judgments.
CREATE TABLE step_turns (
    run_id TEXT PRIMARY KEY REFERENCES pipeline_runs ON DELETE CASCADE,
    turn BIGINT NOT NULL,
    context TEXT NOT NULL,
    -- The digests of some of its rows.
    some_rows TEXT NOT NULL
);
