-- Release 0.1.0 made these tables without a migration, so they may be there already.
CREATE TABLE IF NOT EXISTS sessions (digest TEXT PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS claims (digest TEXT PRIMARY KEY, until REAL NOT NULL);
