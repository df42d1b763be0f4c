use std::{path::PathBuf, time::Duration};

use async_trait::async_trait;
use moka::future::Cache;
use opsgate_domain::{
    access::{Session, SessionId, SessionStore, StoredSession, UnreadableSession},
    digest::Digest,
    store::StoreError,
};
use secrecy::ExposeSecret;

use super::record::{read_session, write_session};
use crate::sql::{Database, DatabaseUrl};

const SWEEP_EVERY: Duration = Duration::from_secs(60);

pub struct SqliteSessions {
    database: Database,
    swept: Cache<(), ()>,
}

impl SqliteSessions {
    pub fn new(own_database: PathBuf) -> Self {
        let table = "CREATE TABLE IF NOT EXISTS sessions (digest TEXT PRIMARY KEY, record TEXT NOT NULL)";
        let database = Database::new(DatabaseUrl::Own(own_database), table);
        Self {
            database,
            swept: Cache::builder().time_to_live(SWEEP_EVERY).build(),
        }
    }

    async fn sweep(&self) -> Result<u64, StoreError> {
        let sql = "DELETE FROM sessions WHERE json_valid(record) AND record ->> 'expires_at' <= unixepoch()";
        self.database.execute(sql, &[]).await
    }
}

#[async_trait]
impl SessionStore for SqliteSessions {
    async fn find(&self, id: &SessionId) -> Result<Option<Result<Session, UnreadableSession>>, StoreError> {
        let records = self
            .database
            .texts("SELECT record FROM sessions WHERE digest = ?", &[id.digest().as_str()])
            .await?;
        // Housekeeping: an expired session is refused whether or not it was swept.
        self.swept.get_with((), async { drop(self.sweep().await) }).await;
        Ok(records.first().map(|record| read_session(record.as_bytes())))
    }

    async fn insert(&self, id: &SessionId, session: &Session) -> Result<(), StoreError> {
        self.database
            .execute(
                "INSERT INTO sessions VALUES (?, ?)",
                &[id.digest().as_str(), &write_session(session)],
            )
            .await
            .map(drop)
    }

    async fn list(&self) -> Result<Vec<StoredSession>, StoreError> {
        self.sweep().await?;
        let rows = self
            .database
            .texts("SELECT digest || ' ' || record FROM sessions ORDER BY digest", &[])
            .await?;
        let stored = |row: &String| {
            let (digest, record) = row.split_once(' ')?;
            Some(StoredSession {
                digest: Digest::from_hex(digest)?,
                session: read_session(record.as_bytes()),
                key: digest.into(),
            })
        };
        Ok(rows.iter().filter_map(stored).collect())
    }

    async fn remove(&self, stored: &StoredSession) -> Result<(), StoreError> {
        self.database
            .execute("DELETE FROM sessions WHERE digest = ?", &[stored.key.expose_secret()])
            .await
            .map(drop)
    }

    async fn ping(&self) -> Result<(), StoreError> {
        self.database
            .texts("SELECT digest FROM sessions LIMIT 1", &[])
            .await
            .map(drop)
    }
}
