//! Records that go away by themselves: in Redis for several instances, else in `opsgate.db`.

use std::sync::LazyLock;

use async_trait::async_trait;
use opsgate_domain::{
    digest::Digest,
    store::{ExpiringStore, Lasting, RecordKind, StoreError},
};
use redis::{Script, ScriptInvocation};
use sqlx::{query, query_as};

use super::{Redis, SqliteDatabase};

#[async_trait]
impl ExpiringStore for SqliteDatabase {
    async fn get(&self, kind: RecordKind, key: &Digest) -> Result<Option<String>, StoreError> {
        let select =
            query_as("SELECT record FROM expiring WHERE kind = ? AND key = ? AND expires_at > unixepoch('subsec')");
        let mut rows: Vec<(String,)> = self.fetch(select.bind(kind.as_str()).bind(key.as_str())).await?;
        Ok(rows.pop().map(|(record,)| record))
    }

    async fn list(&self, kind: RecordKind) -> Result<Vec<(Digest, String)>, StoreError> {
        let select = query_as("SELECT key, record FROM expiring WHERE kind = ? AND expires_at > unixepoch('subsec')");
        Ok(with_digests(self.fetch(select.bind(kind.as_str())).await?))
    }

    async fn swap(
        &self,
        kind: RecordKind,
        key: &Digest,
        before: Option<&str>,
        after: Option<Lasting<'_>>,
    ) -> Result<bool, StoreError> {
        self.execute(query("DELETE FROM expiring WHERE expires_at <= unixepoch('subsec')"))
            .await?;
        let statement = match (before, after) {
            (None, None) => return Ok(self.get(kind, key).await?.is_none()),
            (None, Some(_)) => "INSERT OR IGNORE INTO expiring VALUES (?1, ?2, ?4, unixepoch('subsec') + ?5)",
            (Some(_), None) => "DELETE FROM expiring WHERE kind = ?1 AND key = ?2 AND record = ?3",
            (Some(_), Some(_)) => {
                "UPDATE expiring SET record = ?4, expires_at = unixepoch('subsec') + ?5 WHERE kind = ?1 AND key = ?2 AND record = ?3"
            }
        };
        let change = query(statement)
            .bind(kind.as_str())
            .bind(key.as_str())
            .bind(before)
            .bind(after.map(|after| after.text))
            .bind(after.map(|after| after.lifetime.as_secs_f64()));
        Ok(self.execute(change).await? > 0)
    }
}

/// A kind's records are one hash, so that listing them scans nothing else. A sorted set has their expiries.
fn script(body: &str) -> Script {
    const DROP_EXPIRED: &str = "local time = redis.call('TIME')
        local now = time[1] * 1000 + math.floor(time[2] / 1000)
        for _, key in ipairs(redis.call('ZRANGEBYSCORE', KEYS[2], '-inf', now)) do
          redis.call('HDEL', KEYS[1], key)
          redis.call('ZREM', KEYS[2], key)
        end";
    Script::new(&[DROP_EXPIRED, body].join("\n"))
}

static GET: LazyLock<Script> = LazyLock::new(|| script("return redis.call('HGET', KEYS[1], ARGV[1])"));
static LIST: LazyLock<Script> = LazyLock::new(|| script("return redis.call('HGETALL', KEYS[1])"));

/// Takes the key, the old and the new record, and the lifetime. An absent record is empty.
static SWAP: LazyLock<Script> = LazyLock::new(|| {
    script(
        "if (redis.call('HGET', KEYS[1], ARGV[1]) or '') ~= ARGV[2] then
           return 0
         elseif ARGV[3] == '' then
           redis.call('HDEL', KEYS[1], ARGV[1])
           redis.call('ZREM', KEYS[2], ARGV[1])
           return 1
         end
         redis.call('ZADD', KEYS[2], now + ARGV[4], ARGV[1])
         redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])
         local last = redis.call('ZRANGE', KEYS[2], -1, -1, 'WITHSCORES')[2]
         redis.call('PEXPIREAT', KEYS[1], last)
         redis.call('PEXPIREAT', KEYS[2], last)
         return 1",
    )
});

#[async_trait]
impl ExpiringStore for Redis {
    async fn get(&self, kind: RecordKind, key: &Digest) -> Result<Option<String>, StoreError> {
        self.repeatable(&*about(kind, &GET).arg(key.as_str())).await
    }

    async fn list(&self, kind: RecordKind) -> Result<Vec<(Digest, String)>, StoreError> {
        Ok(with_digests(self.repeatable(&about(kind, &LIST)).await?))
    }

    async fn swap(
        &self,
        kind: RecordKind,
        key: &Digest,
        before: Option<&str>,
        after: Option<Lasting<'_>>,
    ) -> Result<bool, StoreError> {
        let mut swap = about(kind, &SWAP);
        swap.arg(key.as_str())
            .arg(before.unwrap_or_default())
            .arg(after.map_or("", |after| after.text))
            .arg(after.map_or(0, |after| after.lifetime.as_millis() as u64));
        self.once(&swap).await
    }
}

fn about(kind: RecordKind, script: &Script) -> ScriptInvocation<'_> {
    // The braces put both keys into one hash slot.
    let records = format!("opsgate:{{{}}}", kind.as_str());
    let mut invocation = script.key(&records);
    invocation.key(records + ":expiries");
    invocation
}

fn with_digests(rows: Vec<(String, String)>) -> Vec<(Digest, String)> {
    rows.into_iter()
        .filter_map(|(key, record)| Some((Digest::from_hex(&key)?, record)))
        .collect()
}
