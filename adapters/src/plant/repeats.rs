//! The claims on batches and on refused logins: in Redis for several instances, else in `opsgate.db`, where the next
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
        let table = "CREATE TABLE IF NOT EXISTS claims (digest TEXT PRIMARY KEY, until REAL NOT NULL)";
        Self(Database::new(DatabaseUrl::Own(own_database), table))
    }
}

#[async_trait]
impl RepeatGuard for SqliteRepeats {
    async fn is_claimed(&self, key: &Digest) -> Result<bool, StoreError> {
        let sql = "SELECT digest FROM claims WHERE digest = ? AND until > unixepoch('subsec')";
        Ok(!self.0.texts(sql, &[key.as_str()]).await?.is_empty())
    }

    async fn claim(&self, key: &Digest, lifetime: Duration) -> Result<bool, StoreError> {
        self.0
            .execute("DELETE FROM claims WHERE until <= unixepoch('subsec')", &[])
            .await?;
        let sql = "INSERT OR IGNORE INTO claims VALUES (?, unixepoch('subsec') + ?)";
        Ok(self
            .0
            .execute(sql, &[key.as_str(), &lifetime.as_secs_f64().to_string()])
            .await?
            > 0)
    }

    async fn release_after(&self, key: &Digest, delay: Duration) -> Result<(), StoreError> {
        let sql = "REPLACE INTO claims VALUES (?, unixepoch('subsec') + ?)";
        self.0
            .execute(sql, &[key.as_str(), &delay.as_secs_f64().to_string()])
            .await
            .map(drop)
    }
}

#[async_trait]
impl RepeatGuard for Redis {
    async fn is_claimed(&self, key: &Digest) -> Result<bool, StoreError> {
        self.repeatable(redis::cmd("EXISTS").arg(redis_key(key))).await
    }

    async fn claim(&self, key: &Digest, lifetime: Duration) -> Result<bool, StoreError> {
        // The look first also replaces a connection that died while idle, which the claim itself may not.
        Ok(!self.is_claimed(key).await? && self.once(set(key, lifetime).arg("NX")).await?)
    }

    async fn release_after(&self, key: &Digest, delay: Duration) -> Result<(), StoreError> {
        if delay.is_zero() {
            self.once(redis::cmd("DEL").arg(redis_key(key))).await
        } else {
            self.repeatable(&set(key, delay)).await
        }
    }
}

fn set(key: &Digest, lifetime: Duration) -> redis::Cmd {
    redis::cmd("SET")
        .arg(redis_key(key))
        .arg(1)
        .arg("PX")
        .arg(lifetime.as_millis() as u64)
        .take()
}

fn redis_key(key: &Digest) -> String {
    format!("opsgate:claim:{}", key.as_str())
}
