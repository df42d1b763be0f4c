-- Sign-ins, invitations, codes and pending writes. `expires_at` is in Unix seconds.
CREATE TABLE expiring (
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    record TEXT NOT NULL,
    expires_at REAL NOT NULL,
    PRIMARY KEY (kind, key)
);
CREATE INDEX expiring_by_time ON expiring (expires_at);
