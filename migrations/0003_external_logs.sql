-- Log sources, observers, and what observers found.

ALTER TABLE runs ADD COLUMN external_evidence TEXT;
