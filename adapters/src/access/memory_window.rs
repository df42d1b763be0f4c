use std::{
    collections::{HashMap, VecDeque},
    sync::{Mutex, PoisonError},
};

use async_trait::async_trait;
use opsgate_domain::{
    access::{Admission, Quota, RateLimiter},
    call::RequestId,
    store::StoreError,
};
use tokio::time::Instant;

/// The sliding window of a single instance.
#[derive(Default)]
pub struct MemoryWindow(Mutex<Windows>);

#[derive(Default)]
struct Windows {
    /// When each counted call leaves its window, oldest first.
    expiries: HashMap<String, VecDeque<Instant>>,
    /// Idle keys go whenever the map has doubled, which costs a constant per call.
    sweep_at: usize,
}

#[async_trait]
impl RateLimiter for MemoryWindow {
    async fn admit(&self, key: &str, quota: Quota, _: &RequestId) -> Result<Admission, StoreError> {
        let mut windows = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let now = Instant::now();
        if windows.expiries.len() > windows.sweep_at {
            windows
                .expiries
                .retain(|_, calls| calls.back().is_some_and(|expiry| now < *expiry));
            windows.sweep_at = 2 * windows.expiries.len();
        }
        let calls = windows.expiries.entry(key.to_owned()).or_default();
        let expired = calls.partition_point(|expiry| *expiry <= now);
        calls.drain(..expired);
        if calls.len() >= quota.calls.get() as usize
            && let Some(oldest) = calls.front()
        {
            return Ok(Admission::Refused {
                retry_after: *oldest - now,
            });
        }
        calls.push_back(now + quota.window);
        Ok(Admission::Admitted)
    }
}
