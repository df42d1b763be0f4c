//! The claims on batches: in Redis for several instances, else in `opsgate.db`, where the next
//! `opsgate call` and a restarted server find them too.

use std::{path::PathBuf, time::Duration};

use async_trait::async_trait;
use opsgate_domain::{digest::Digest, plant::RepeatGuard, store::StoreError};

use crate::{
    redis::Redis,
    sql::{Database, DatabaseUrl},
};

pub struct SqliteRepeats(Database);

impl SqliteRepeats {
    pub fn new(own_database: PathBuf) -> Self {
        let table = "CREATE TABLE IF NOT EXISTS write_claims (batch TEXT PRIMARY KEY, until REAL NOT NULL)";
        Self(Database::new(DatabaseUrl::Own(own_database), table))
    }
}

#[async_trait]
impl RepeatGuard for SqliteRepeats {
    async fn is_claimed(&self, batch: &Digest) -> Result<bool, StoreError> {
        let sql = "SELECT batch FROM write_claims WHERE batch = ? AND until > unixepoch('subsec')";
        Ok(!self.0.texts(sql, &[batch.as_str()]).await?.is_empty())
    }

    async fn claim(&self, batch: &Digest, lifetime: Duration) -> Result<bool, StoreError> {
        self.0.execute("DELETE FROM write_claims WHERE until <= unixepoch('subsec')", &[]).await?;
        let sql = "INSERT OR IGNORE INTO write_claims VALUES (?, unixepoch('subsec') + ?)";
        Ok(self.0.execute(sql, &[batch.as_str(), &lifetime.as_secs_f64().to_string()]).await? > 0)
    }

    async fn release_after(&self, batch: &Digest, delay: Duration) -> Result<(), StoreError> {
        let sql = "REPLACE INTO write_claims VALUES (?, unixepoch('subsec') + ?)";
        self.0.execute(sql, &[batch.as_str(), &delay.as_secs_f64().to_string()]).await.map(drop)
    }
}

#[async_trait]
impl RepeatGuard for Redis {
    async fn is_claimed(&self, batch: &Digest) -> Result<bool, StoreError> {
        self.repeatable(redis::cmd("EXISTS").arg(redis_key(batch))).await
    }

    async fn claim(&self, batch: &Digest, lifetime: Duration) -> Result<bool, StoreError> {
        self.once(set(batch, lifetime).arg("NX")).await
    }

    async fn release_after(&self, batch: &Digest, delay: Duration) -> Result<(), StoreError> {
        if delay.is_zero() {
            self.once(redis::cmd("DEL").arg(redis_key(batch))).await
        } else {
            self.repeatable(&set(batch, delay)).await
        }
    }
}

fn set(batch: &Digest, lifetime: Duration) -> redis::Cmd {
    redis::cmd("SET").arg(redis_key(batch)).arg(1).arg("PX").arg(lifetime.as_millis() as u64).take()
}

fn redis_key(batch: &Digest) -> String {
    format!("opsgate:write:{}", batch.as_str())
}
