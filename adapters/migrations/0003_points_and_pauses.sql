-- One record per point of a platform: what it has lately been sent. `changed_at` is in Unix seconds.
CREATE TABLE points (point TEXT PRIMARY KEY, record TEXT NOT NULL, changed_at INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX points_by_age ON points (changed_at);

CREATE TABLE paused_projects (project TEXT PRIMARY KEY);

-- These claims were on whole batches, lasted about a minute, and do not say which points they were about.
DROP TABLE claims;
