-- A released migration is never edited: a change to the schema is a new file. docs/store.md explains each column.

CREATE TABLE devices (
  id           INTEGER PRIMARY KEY,
  kind         TEXT NOT NULL,
  name         TEXT NOT NULL,
  architecture TEXT NOT NULL,
  driver       TEXT NOT NULL,
  compiler     TEXT NOT NULL,
  timer        TEXT NOT NULL,
  properties   TEXT NOT NULL,
  UNIQUE (name, architecture, driver, compiler, timer)
);

CREATE TABLE contexts (
  id          INTEGER PRIMARY KEY,
  job         TEXT NOT NULL,
  case_name   TEXT NOT NULL,
  device_id   INTEGER NOT NULL REFERENCES devices ON DELETE CASCADE,
  fingerprint TEXT NOT NULL,
  source      TEXT NOT NULL,
  constants   TEXT NOT NULL,
  kernels     TEXT NOT NULL,
  UNIQUE (job, fingerprint, device_id, constants)
);

CREATE TABLE runs (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  context_id  INTEGER NOT NULL REFERENCES contexts ON DELETE CASCADE,
  started     TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
  ended       TEXT,
  stop        TEXT,
  git_commit  TEXT NOT NULL,
  strategy    TEXT NOT NULL,
  seed        INTEGER NOT NULL,
  space       REAL NOT NULL,
  parameters  TEXT NOT NULL,
  constraints TEXT NOT NULL,
  files       TEXT NOT NULL
);
CREATE INDEX runs_by_context ON runs (context_id);

CREATE TABLE trials (
  id         INTEGER PRIMARY KEY,
  run_id     INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  config     TEXT NOT NULL,
  status     TEXT NOT NULL,
  reason     TEXT,
  time_ms    REAL,
  score      REAL,
  launches   INTEGER NOT NULL,
  compile_ms REAL NOT NULL,
  elapsed_ms REAL NOT NULL,
  reused     INTEGER NOT NULL,
  identity   TEXT NOT NULL,
  samples_ms TEXT NOT NULL,
  steps      TEXT NOT NULL,
  CHECK (iif(status = 'ok', coalesce(time_ms, 0) > 0 AND score NOTNULL, time_ms ISNULL AND score ISNULL))
);
CREATE INDEX trials_by_run ON trials (run_id);
CREATE INDEX failures_by_run ON trials (run_id, status) WHERE status <> 'ok';

CREATE TABLE winners (
  run_id         INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  config         TEXT NOT NULL,
  time_ms        REAL NOT NULL CHECK (time_ms > 0),
  time_low_ms    REAL,
  time_high_ms   REAL,
  score          REAL NOT NULL,
  default_config TEXT,
  default_ms     REAL,
  speedup        REAL,
  speedup_low    REAL,
  speedup_high   REAL,
  ties           TEXT NOT NULL,
  steps          TEXT NOT NULL
);

CREATE TABLE profiles (
  id         INTEGER PRIMARY KEY,
  context_id INTEGER NOT NULL REFERENCES contexts ON DELETE CASCADE,
  created    TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
  git_commit TEXT NOT NULL,
  command    TEXT NOT NULL
);
CREATE INDEX profiles_by_context ON profiles (context_id);

CREATE TABLE profiled_kernels (
  id         INTEGER PRIMARY KEY,
  profile_id INTEGER NOT NULL REFERENCES profiles ON DELETE CASCADE,
  name       TEXT NOT NULL,
  role       TEXT NOT NULL,
  config     TEXT NOT NULL,
  calls      INTEGER NOT NULL,
  time_ms    REAL,
  total_ms   REAL,
  verdict    TEXT NOT NULL,
  evidence   TEXT NOT NULL,
  flops      REAL,
  bytes      REAL,
  precision  TEXT NOT NULL,
  advice     TEXT NOT NULL,
  details    TEXT NOT NULL
);
CREATE INDEX kernels_by_profile ON profiled_kernels (profile_id);

CREATE TABLE ceilings (
  device_id  INTEGER NOT NULL REFERENCES devices ON DELETE CASCADE,
  unit       TEXT NOT NULL,
  name       TEXT NOT NULL,
  per_second REAL NOT NULL,
  PRIMARY KEY (device_id, unit, name)
) WITHOUT ROWID;

CREATE TABLE baselines (
  name       TEXT NOT NULL PRIMARY KEY,
  created    TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
  git_commit TEXT NOT NULL,
  jobs       TEXT NOT NULL,
  details    TEXT NOT NULL
);

CREATE TABLE contents (
  hash  TEXT NOT NULL PRIMARY KEY,
  bytes BLOB NOT NULL
);

CREATE TABLE baseline_files (
  baseline TEXT NOT NULL REFERENCES baselines ON DELETE CASCADE,
  path     TEXT NOT NULL,
  hash     TEXT NOT NULL REFERENCES contents,
  PRIMARY KEY (baseline, path)
) WITHOUT ROWID;

CREATE TABLE plans (
  id          INTEGER PRIMARY KEY,
  kind        TEXT NOT NULL,
  name        TEXT NOT NULL,
  fingerprint TEXT NOT NULL,
  devices     TEXT NOT NULL,
  created     TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
  time_ms     REAL,
  baseline_ms REAL,
  details     TEXT NOT NULL
);
CREATE INDEX plans_by_fingerprint ON plans (kind, fingerprint);

CREATE TABLE plan_spans (
  id       INTEGER PRIMARY KEY,
  plan_id  INTEGER NOT NULL REFERENCES plans ON DELETE CASCADE,
  lane     TEXT NOT NULL,
  label    TEXT NOT NULL,
  start_ms REAL NOT NULL,
  end_ms   REAL NOT NULL
);
CREATE INDEX spans_by_plan ON plan_spans (plan_id);

CREATE TABLE task_times (
  id          INTEGER PRIMARY KEY,
  context_id  INTEGER NOT NULL UNIQUE REFERENCES contexts ON DELETE CASCADE,
  bytes       REAL NOT NULL,
  kernel_ms   REAL NOT NULL,
  transfer_ms REAL NOT NULL
);

CREATE TABLE online_arms (
  name        TEXT NOT NULL,
  device      TEXT NOT NULL,
  value       INTEGER NOT NULL,
  count       INTEGER NOT NULL,
  log_mean    REAL NOT NULL,
  log_squares REAL NOT NULL,
  updated     TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
  PRIMARY KEY (name, device, value)
) WITHOUT ROWID;

CREATE VIEW all_trials AS
SELECT c.job, c.case_name, c.constants, d.name AS device, r.git_commit, r.started, r.context_id, t.*
FROM trials t JOIN runs r ON r.id = t.run_id JOIN contexts c ON c.id = r.context_id JOIN devices d ON d.id = c.device_id;

CREATE VIEW all_winners AS
SELECT c.job, c.case_name, c.constants, d.name AS device, r.git_commit, r.ended, r.context_id, w.*
FROM winners w JOIN runs r ON r.id = w.run_id JOIN contexts c ON c.id = r.context_id JOIN devices d ON d.id = c.device_id;
