-- Keys' controls and spending, routes, the policy, served requests and totals over time.

ALTER TABLE api_keys ADD COLUMN controls TEXT NOT NULL DEFAULT '{}';
ALTER TABLE api_keys ADD COLUMN revision BIGINT NOT NULL DEFAULT 1;

-- Traffic outlives its key, and still says whose it was.
CREATE TABLE key_names (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL
);
INSERT INTO key_names SELECT id, name FROM api_keys;

-- Settled costs and open reservations, by the day's start. Day 0 holds nothing: it is the key's lock.
CREATE TABLE key_spending (
    key_id TEXT NOT NULL,
    day BIGINT NOT NULL,
    spent BIGINT NOT NULL,
    PRIMARY KEY (key_id, day)
);

ALTER TABLE calls ADD COLUMN key_id TEXT;
CREATE INDEX calls_unsettled ON calls (created_at) WHERE state IN ('reserved', 'interrupted');

ALTER TABLE models ADD COLUMN sees_images BOOLEAN;
ALTER TABLE experiments ADD COLUMN admin_only BOOLEAN;
CREATE INDEX experiments_admin_only ON experiments (id) WHERE admin_only;

CREATE TABLE routes (
    name TEXT PRIMARY KEY,
    plan TEXT NOT NULL,
    subscription_only BOOLEAN NOT NULL,
    revision BIGINT NOT NULL
);

CREATE TABLE policies (
    version BIGINT PRIMARY KEY,
    policy TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

-- An ID holds its time. A request's calls have its ID, but for the last byte, which counts them.
CREATE TABLE requests (
    id TEXT PRIMARY KEY,
    key_id TEXT NOT NULL,
    protocol TEXT NOT NULL,
    asked TEXT NOT NULL,
    model TEXT,
    status BIGINT NOT NULL,
    latency_ms BIGINT NOT NULL,
    first_token_ms BIGINT,
    -- NULL for one call that simply answered.
    details TEXT
);
CREATE INDEX requests_failed ON requests (id) WHERE status >= 400;

CREATE TABLE request_texts (
    id TEXT PRIMARY KEY,
    key_id TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    protocol TEXT NOT NULL,
    request TEXT NOT NULL,
    response TEXT
);
CREATE INDEX request_texts_by_expiry ON request_texts (expires_at);

-- By the minute and by the hour. Each process writes only its own rows. An absent key or model is ''.
CREATE TABLE call_totals (
    span BIGINT NOT NULL,
    starts_at BIGINT NOT NULL,
    process TEXT NOT NULL,
    key_id TEXT NOT NULL,
    model TEXT NOT NULL,
    purpose TEXT NOT NULL,
    totals TEXT NOT NULL,
    PRIMARY KEY (span, starts_at, process, key_id, model, purpose)
);
INSERT INTO call_totals
SELECT 3600000, created_at / 3600000 * 3600000, '', '', provider || ':' || model, purpose,
    '{"requests":' || COUNT(*)
    || ',"errors":' || COUNT(*) FILTER (WHERE state IN ('failed', 'refused'))
    || ',"cost":' || COALESCE(SUM(cost), 0)
    || ',"unpriced":' || (COUNT(*) - COUNT(cost))
    || ',"estimated":' || COUNT(*) FILTER (WHERE cost_basis IN ('estimated', 'reserved'))
    || ',"simulated":' || COUNT(*) FILTER (WHERE simulated) || '}'
FROM calls WHERE state NOT IN ('reserved', 'interrupted') GROUP BY 2, 5, 6;
