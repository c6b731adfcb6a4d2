ALTER TABLE trials ADD COLUMN cause TEXT;
ALTER TABLE runs ADD COLUMN timeout_ms REAL;
ALTER TABLE runs ADD COLUMN job_default TEXT;

CREATE TABLE job_versions (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  job         TEXT NOT NULL,
  constants   TEXT NOT NULL,
  device_id   INTEGER NOT NULL REFERENCES devices ON DELETE CASCADE,
  files       TEXT NOT NULL,
  fingerprint TEXT NOT NULL,
  source      TEXT NOT NULL,
  outline     TEXT NOT NULL,
  UNIQUE (job, constants, device_id, files)
);

-- All that is known of a job so far is the source that was tuned last, and the constraints of each size's latest run.
WITH latest_of_job AS (
  SELECT max(r.id), job, source, files FROM runs r JOIN contexts c ON c.id = context_id GROUP BY job
), latest_of_size AS (
  SELECT max(r.id), job, constants, device_id, fingerprint, constraints
  FROM runs r JOIN contexts c ON c.id = context_id GROUP BY job, constants, device_id
)
INSERT INTO job_versions (job, constants, device_id, files, fingerprint, source, outline)
SELECT job, constants, device_id, files, fingerprint, source, '{"constraints":' || constraints || '}'
FROM latest_of_size JOIN latest_of_job USING (job);
