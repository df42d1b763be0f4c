use std::time::Duration;

use async_trait::async_trait;

use crate::{digest::Digest, store::StoreError};

/// How long a batch is refused after its outcome was unknown.
pub const REPEAT_PAUSE: Duration = Duration::from_secs(60);

/// Stops a batch from being sent again by a client's or an agent's retry.
///
/// An adapter lets exactly one of several concurrent claims succeed, and keeps its claims when
/// the process dies: a killed gateway leaves an unknown outcome behind.
#[async_trait]
pub trait RepeatGuard: Send + Sync {
    async fn is_claimed(&self, key: &Digest) -> Result<bool, StoreError>;
    /// Says whether the key was free.
    async fn claim(&self, key: &Digest, lifetime: Duration) -> Result<bool, StoreError>;
    /// Ends the claim after `delay`, which may be zero.
    async fn release_after(&self, key: &Digest, delay: Duration) -> Result<(), StoreError>;
}
