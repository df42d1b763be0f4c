//! Refused logins: in Redis for several instances, else in `opsgate.db`, where the next `opsgate call` finds them.

use std::{sync::LazyLock, time::Duration};

use async_trait::async_trait;
use opsgate_domain::{
    digest::Digest,
    login::{LoginRefusals, REFUSALS_COUNT_FOR},
    store::StoreError,
};
use redis::Script;
use sqlx::{query, query_as};

use crate::store::{Redis, SqliteDatabase, set_for};

#[async_trait]
impl LoginRefusals for SqliteDatabase {
    async fn count(&self, credentials: &Digest) -> Result<u32, StoreError> {
        let forget_old = query("DELETE FROM login_refusals WHERE refused_at + ? <= unixepoch()");
        self.execute(forget_old.bind(REFUSALS_COUNT_FOR.as_secs_f64())).await?;
        let count = query_as(
            "INSERT INTO login_refusals (credentials, refusals, refused_at, paused_until) VALUES (?, 1, unixepoch(), 0)
             ON CONFLICT DO UPDATE SET refusals = refusals + 1, refused_at = unixepoch()
             RETURNING refusals",
        );
        let rows: Vec<(u32,)> = self.fetch(count.bind(credentials.as_str())).await?;
        Ok(rows.first().map_or(1, |&(refusals,)| refusals))
    }

    async fn pause(&self, credentials: &Digest, duration: Duration) -> Result<(), StoreError> {
        let pause = query("UPDATE login_refusals SET paused_until = unixepoch('subsec') + ? WHERE credentials = ?");
        self.execute(pause.bind(duration.as_secs_f64()).bind(credentials.as_str()))
            .await?;
        Ok(())
    }

    async fn is_paused(&self, credentials: &Digest) -> Result<bool, StoreError> {
        let select = query_as("SELECT paused_until > unixepoch('subsec') FROM login_refusals WHERE credentials = ?");
        let rows: Vec<(bool,)> = self.fetch(select.bind(credentials.as_str())).await?;
        Ok(rows == [(true,)])
    }

    async fn forget(&self, credentials: &Digest) -> Result<(), StoreError> {
        let delete = query("DELETE FROM login_refusals WHERE credentials = ?");
        self.execute(delete.bind(credentials.as_str())).await?;
        Ok(())
    }
}

static COUNT: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local refusals = redis.call('INCR', KEYS[1])
         redis.call('EXPIRE', KEYS[1], ARGV[1])
         return refusals",
    )
});

#[async_trait]
impl LoginRefusals for Redis {
    async fn count(&self, credentials: &Digest) -> Result<u32, StoreError> {
        let mut script = COUNT.key(count_key(credentials));
        script.arg(REFUSALS_COUNT_FOR.as_secs());
        self.once(&script).await
    }

    async fn pause(&self, credentials: &Digest, duration: Duration) -> Result<(), StoreError> {
        self.repeatable(&set_for(&pause_key(credentials), "1", duration)).await
    }

    async fn is_paused(&self, credentials: &Digest) -> Result<bool, StoreError> {
        self.repeatable(redis::cmd("EXISTS").arg(pause_key(credentials))).await
    }

    async fn forget(&self, credentials: &Digest) -> Result<(), StoreError> {
        for key in [count_key(credentials), pause_key(credentials)] {
            self.repeatable::<()>(redis::cmd("DEL").arg(key)).await?;
        }
        Ok(())
    }
}

fn count_key(credentials: &Digest) -> String {
    format!("opsgate:login-refusals:{}", credentials.as_str())
}

fn pause_key(credentials: &Digest) -> String {
    format!("opsgate:login-pause:{}", credentials.as_str())
}
