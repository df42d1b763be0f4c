use std::{sync::LazyLock, time::Duration};

use async_trait::async_trait;
use opsgate_domain::{
    access::{Admission, Quota, RateLimiter},
    call::RequestId,
    store::StoreError,
};
use redis::Script;

use crate::store::Redis;

/// Returns 0 if the call is admitted, else the milliseconds until one would be. The server's
/// clock decides, so that instances need not agree on the time.
static ADMIT: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local calls, window = tonumber(ARGV[1]), tonumber(ARGV[2])
         local time = redis.call('TIME')
         local now = time[1] * 1000 + math.floor(time[2] / 1000)
         redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now - window)
         local over = redis.call('ZCARD', KEYS[1]) - calls
         if over >= 0 then
           return redis.call('ZRANGE', KEYS[1], over, over, 'WITHSCORES')[2] + window - now
         end
         redis.call('ZADD', KEYS[1], now, ARGV[3])
         redis.call('PEXPIRE', KEYS[1], window)
         return 0",
    )
});

#[async_trait]
impl RateLimiter for Redis {
    async fn admit(&self, key: &str, quota: Quota, call: &RequestId) -> Result<Admission, StoreError> {
        let mut script = ADMIT.key(["opsgate:quota:", key].concat());
        // A window of 0 ms would delete the key, and so admit everything.
        script
            .arg(quota.calls.get())
            .arg(quota.window.as_millis().max(1) as u64)
            .arg(call.as_str());
        Ok(match self.once(&script).await? {
            0 => Admission::Admitted,
            wait => Admission::Refused {
                retry_after: Duration::from_millis(wait),
            },
        })
    }
}
