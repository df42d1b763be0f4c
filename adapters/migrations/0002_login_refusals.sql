-- Times are Unix seconds.
CREATE TABLE login_refusals (
    credentials TEXT PRIMARY KEY,
    refusals INTEGER NOT NULL,
    refused_at REAL NOT NULL,
    paused_until REAL NOT NULL
);

-- Release 0.1.0 kept a paused login among the claims. The other claims match no credentials, and run out.
INSERT INTO login_refusals SELECT digest, 1, unixepoch(), until FROM claims;
