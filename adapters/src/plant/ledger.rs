//! The points' records: in Redis for several instances, else in `opsgate.db`, where the next `opsgate call` and a
//! restarted server find them too. The rules are the domain's; these only read and swap text.

use std::sync::LazyLock;

use async_trait::async_trait;
use jiff::Timestamp;
use opsgate_domain::{
    digest::Digest,
    plant::{PointKeys, PointLedger, RECORD_LIFETIME, StoredRecords},
    store::StoreError,
};
use redis::{Script, ScriptInvocation};
use serde_json::json;
use sqlx::{query, query_as};

use crate::store::{Redis, SqliteDatabase};

#[async_trait]
impl PointLedger for SqliteDatabase {
    async fn read(&self, keys: &PointKeys) -> Result<StoredRecords, StoreError> {
        let points: Vec<_> = keys.points.iter().map(Digest::as_str).collect();
        let select =
            query_as("SELECT record FROM json_each(?) AS asked LEFT JOIN points ON point = value ORDER BY asked.key");
        let rows: Vec<(Option<String>,)> = self.fetch(select.bind(json!(points).to_string())).await?;
        Ok(StoredRecords {
            now: Timestamp::now(),
            records: rows.into_iter().map(|(record,)| record).collect(),
        })
    }

    async fn swap(&self, keys: &PointKeys, before: &StoredRecords, after: &[String]) -> Result<bool, StoreError> {
        let forget_old = query("DELETE FROM points WHERE changed_at < unixepoch() - ?");
        self.execute(forget_old.bind(RECORD_LIFETIME.as_secs_f64())).await?;

        let mut changes = Vec::new();
        for ((point, before), after) in keys.points.iter().zip(&before.records).zip(after) {
            changes.push((point.as_str(), before, after));
        }
        // One statement, so it is atomic: it writes every row, or none if any record has changed.
        let swap = query(
            "WITH changes AS MATERIALIZED (
                 SELECT value ->> 0 AS point, value ->> 1 AS old, value ->> 2 AS new FROM json_each(?)
             )
             REPLACE INTO points (point, record, changed_at)
             SELECT point, new, unixepoch() FROM changes
             WHERE NOT EXISTS (SELECT 1 FROM changes LEFT JOIN points USING (point) WHERE record IS NOT old)",
        );
        Ok(self.execute(swap.bind(json!(changes).to_string())).await? > 0)
    }
}

/// Returns the server's time in seconds and microseconds, and the records.
static READ: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local time = redis.call('TIME')
         return {time[1], time[2], redis.call('MGET', unpack(KEYS))}",
    )
});

/// Takes the lifetime, then each key's old and new record. An absent record is empty.
/// It is safe to send twice: the second time, it finds its own records and says yes again.
static SWAP: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local all_old, all_new = true, true
         for index, key in ipairs(KEYS) do
           local record = redis.call('GET', key) or ''
           all_old = all_old and record == ARGV[2 * index]
           all_new = all_new and record == ARGV[2 * index + 1]
         end
         if not all_old then
           return all_new and 1 or 0
         end
         for index, key in ipairs(KEYS) do
           redis.call('SET', key, ARGV[2 * index + 1], 'EX', ARGV[1])
         end
         return 1",
    )
});

#[async_trait]
impl PointLedger for Redis {
    async fn read(&self, keys: &PointKeys) -> Result<StoredRecords, StoreError> {
        let (seconds, microseconds, records): (i64, i32, _) = self.repeatable(&with_keys(&READ, keys)).await?;
        let now = Timestamp::new(seconds, microseconds * 1000).or(Err(StoreError::new("Redis gave no valid time")))?;
        Ok(StoredRecords { now, records })
    }

    async fn swap(&self, keys: &PointKeys, before: &StoredRecords, after: &[String]) -> Result<bool, StoreError> {
        let mut script = with_keys(&SWAP, keys);
        script.arg(RECORD_LIFETIME.as_secs());
        for (before, after) in before.records.iter().zip(after) {
            script.arg(before.as_deref().unwrap_or_default()).arg(after);
        }
        let is_swapped = self.repeatable(&script).await?;
        // A claim that a fail-over loses could let the same write go twice.
        self.wait_for_a_replica().await?;
        Ok(is_swapped)
    }
}

fn with_keys<'a>(script: &'a Script, keys: &PointKeys) -> ScriptInvocation<'a> {
    let mut invocation = script.prepare_invoke();
    for point in &keys.points {
        // The braces put one platform's points into one hash slot, as a script needs them in a cluster.
        invocation.key(format!(
            "opsgate:point:{{{}}}:{}",
            keys.platform.short(),
            point.as_str()
        ));
    }
    invocation
}
