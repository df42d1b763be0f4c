//! The claims on batches: in Redis for several instances, else in `opsgate.db`, where the next `opsgate call` and a
//! restarted server find them too.

use std::time::Duration;

use async_trait::async_trait;
use opsgate_domain::{
    digest::{Digest, random_hex},
    plant::RepeatGuard,
    store::StoreError,
};
use sqlx::{query, query_as};

use crate::store::{Redis, SqliteDatabase, set_for};

#[async_trait]
impl RepeatGuard for SqliteDatabase {
    async fn is_claimed(&self, key: &Digest) -> Result<bool, StoreError> {
        let select = query_as("SELECT until > unixepoch('subsec') FROM claims WHERE digest = ?");
        let rows: Vec<(bool,)> = self.fetch(select.bind(key.as_str())).await?;
        Ok(rows == [(true,)])
    }

    async fn claim(&self, key: &Digest, lifetime: Duration) -> Result<bool, StoreError> {
        self.execute(query("DELETE FROM claims WHERE until <= unixepoch('subsec')"))
            .await?;
        let insert = query("INSERT OR IGNORE INTO claims (digest, until) VALUES (?, unixepoch('subsec') + ?)");
        let inserted = self
            .execute(insert.bind(key.as_str()).bind(lifetime.as_secs_f64()))
            .await?;
        Ok(inserted == 1)
    }

    async fn release_after(&self, key: &Digest, delay: Duration) -> Result<(), StoreError> {
        let replace = query("REPLACE INTO claims (digest, until) VALUES (?, unixepoch('subsec') + ?)");
        self.execute(replace.bind(key.as_str()).bind(delay.as_secs_f64()))
            .await?;
        Ok(())
    }
}

#[async_trait]
impl RepeatGuard for Redis {
    async fn is_claimed(&self, key: &Digest) -> Result<bool, StoreError> {
        self.repeatable(redis::cmd("EXISTS").arg(redis_key(key))).await
    }

    async fn claim(&self, key: &Digest, lifetime: Duration) -> Result<bool, StoreError> {
        // The owner makes the claim safe to send again: a second try finds that the first one got it.
        let (key, owner) = (redis_key(key), random_hex::<16>());
        if self.repeatable(set_for(&key, &owner, lifetime).arg("NX")).await? {
            return Ok(true);
        }
        let holder: Option<String> = self.repeatable(redis::cmd("GET").arg(&key)).await?;
        Ok(holder == Some(owner))
    }

    async fn release_after(&self, key: &Digest, delay: Duration) -> Result<(), StoreError> {
        if delay.is_zero() {
            self.once(redis::cmd("DEL").arg(redis_key(key))).await
        } else {
            self.repeatable(&set_for(&redis_key(key), "unknown outcome", delay))
                .await
        }
    }
}

fn redis_key(key: &Digest) -> String {
    format!("opsgate:claim:{}", key.as_str())
}
