//! The gateway's own logins to a back end.

use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;

use crate::{digest::Digest, secret::Token, store::StoreError};

const FIRST_PAUSE: Duration = Duration::from_secs(10);
const LONGEST_PAUSE: Duration = Duration::from_mins(15);
/// After an answer that says nothing of the credentials.
pub const SHORT_PAUSE: Duration = Duration::from_secs(2);
/// How long a refused login counts toward the next pause.
pub const REFUSALS_COUNT_FOR: Duration = Duration::from_hours(1);

/// How long credentials are not tried after their `refusals`-th refusal in a row, so that an eager agent
/// does not lock the account.
pub fn pause_after(refusals: u32) -> Duration {
    let doublings = refusals.saturating_sub(1);
    FIRST_PAUSE
        .saturating_mul(2_u32.saturating_pow(doublings))
        .min(LONGEST_PAUSE)
}

#[derive(Debug, Clone, PartialEq)]
pub struct IssuedToken {
    pub token: Token,
    pub expire_at: Timestamp,
}

impl IssuedToken {
    pub fn new(token: Token, now: Timestamp, lifetime: Duration) -> Self {
        Self {
            token,
            expire_at: now.checked_add(lifetime).unwrap_or(Timestamp::MAX),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum LoginError<Reason> {
    /// The back end said no. Trying again may lock the account.
    Refused(Reason),
    /// It answered, but says nothing of the credentials. A proxy may have answered for it.
    Deferred(Reason),
    /// No answer came.
    Failed(Reason),
}

impl<Reason> LoginError<Reason> {
    pub fn into_reason(self) -> Reason {
        let (Self::Refused(reason) | Self::Deferred(reason) | Self::Failed(reason)) = self;
        reason
    }
    /// For any answer without a token.
    pub fn answered_with(status: u16, reason: Reason) -> Self {
        match status {
            404 | 408 | 429 | 500.. => Self::Deferred(reason),
            _ => Self::Refused(reason),
        }
    }
}

/// Shares refused logins between processes. Credentials are named by their digest.
///
/// An adapter forgets a count [`REFUSALS_COUNT_FOR`] after its last refusal.
#[async_trait]
pub trait LoginRefusals: Send + Sync {
    /// Counts one more refusal, and says how many there now are in a row.
    async fn count(&self, credentials: &Digest) -> Result<u32, StoreError>;
    async fn pause(&self, credentials: &Digest, duration: Duration) -> Result<(), StoreError>;
    async fn is_paused(&self, credentials: &Digest) -> Result<bool, StoreError>;
    /// Ends the pause, and sets the count back to zero.
    async fn forget(&self, credentials: &Digest) -> Result<(), StoreError>;
}
