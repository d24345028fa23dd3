-- A lab's calls are reported only once it is rated, so charts read them from the ledger.

CREATE VIEW unrated_labs AS SELECT created_at FROM labs WHERE lab_case IS NOT NULL;
CREATE INDEX calls_of_labs ON calls (created_at) WHERE purpose = 'lab';
DELETE FROM call_totals WHERE purpose = 'lab';
