use std::time::Duration;

use async_trait::async_trait;
use moka::future::Cache;
use opsgate_domain::{
    access::{Durability, Session, SessionId, SessionRecord, SessionStore, StoredSession},
    digest::Digest,
    store::StoreError,
};
use secrecy::ExposeSecret;
use sqlx::{query, query_as};

use super::record::{read_session, write_session};
use crate::store::SqliteDatabase;

const SWEEP_EVERY: Duration = Duration::from_secs(60);

pub struct SqliteSessions {
    database: SqliteDatabase,
    /// Holds its one entry for as long as the last sweep is recent.
    recent_sweep: Cache<(), ()>,
}

impl SqliteSessions {
    pub fn new(database: SqliteDatabase) -> Self {
        Self {
            database,
            recent_sweep: Cache::builder().time_to_live(SWEEP_EVERY).build(),
        }
    }

    async fn delete(&self, digest: &str) -> Result<(), StoreError> {
        self.database
            .execute(query("DELETE FROM sessions WHERE digest = ?").bind(digest))
            .await?;
        Ok(())
    }

    async fn sweep(&self) -> Result<(), StoreError> {
        let expired = query("DELETE FROM sessions WHERE json_valid(record) AND record ->> 'expires_at' <= unixepoch()");
        self.database.execute(expired).await?;
        Ok(())
    }

    /// Only housekeeping: an expired session is refused whether or not it was swept.
    async fn sweep_now_and_then(&self) {
        let sweep = async { self.sweep().await.unwrap_or_default() };
        self.recent_sweep.get_with((), sweep).await;
    }
}

#[async_trait]
impl SessionStore for SqliteSessions {
    async fn find(&self, id: &SessionId) -> Result<Option<SessionRecord>, StoreError> {
        let select = query_as("SELECT record FROM sessions WHERE digest = ?").bind(id.digest().as_str());
        let rows: Vec<(String,)> = self.database.fetch(select).await?;
        self.sweep_now_and_then().await;
        Ok(rows.first().map(|(record,)| read_session(record.as_bytes())))
    }

    async fn insert(&self, id: &SessionId, session: &Session) -> Result<(), StoreError> {
        let insert = query("INSERT INTO sessions (digest, record) VALUES (?, ?)")
            .bind(id.digest().as_str())
            .bind(write_session(session));
        self.database.execute(insert).await?;
        Ok(())
    }

    async fn list(&self) -> Result<Vec<StoredSession>, StoreError> {
        self.sweep().await?;
        let select = query_as("SELECT digest, record FROM sessions ORDER BY digest");
        let rows: Vec<(String, String)> = self.database.fetch(select).await?;
        let mut sessions = Vec::new();
        for (key, record) in rows {
            if let Some(digest) = Digest::from_hex(&key) {
                sessions.push(StoredSession {
                    digest,
                    session: read_session(record.as_bytes()),
                    key: key.into(),
                });
            }
        }
        Ok(sessions)
    }

    async fn remove(&self, stored: &StoredSession) -> Result<(), StoreError> {
        self.delete(stored.key.expose_secret()).await
    }

    async fn remove_by_id(&self, id: &SessionId) -> Result<(), StoreError> {
        self.delete(id.digest().as_str()).await
    }

    async fn ping(&self) -> Result<(), StoreError> {
        // The row has expired already, and goes with the next sweep.
        let write = "REPLACE INTO expiring SELECT 'probe', '', random(), 0 FROM (SELECT count(*) FROM sessions WHERE digest = '')";
        self.database.execute(query(write)).await?;
        Ok(())
    }

    async fn durability(&self) -> Result<Durability, StoreError> {
        Ok(Durability {
            eviction: None,
            survives_restart: true,
            is_shared: false,
        })
    }
}
