use std::{num::NonZeroU32, time::Duration};

use async_trait::async_trait;

use crate::{call::RequestId, store::StoreError};

/// At most `calls` in any span of `window`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Quota {
    pub calls: NonZeroU32,
    pub window: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Admission {
    Admitted,
    Refused { retry_after: Duration },
}

/// A true sliding window per key.
///
/// An adapter checks and counts in one atomic step, does not count a refused call, and forgets
/// a key by itself once its window has passed.
#[async_trait]
pub trait RateLimiter: Send + Sync {
    async fn admit(&self, key: &str, quota: Quota, call: &RequestId) -> Result<Admission, StoreError>;
}
