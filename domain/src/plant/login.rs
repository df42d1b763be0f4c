use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;

use super::{PlantError, Project};
use crate::{backend::CallContext, secret::Token, store::StoreError};

const FIRST_PAUSE: Duration = Duration::from_secs(10);
pub const LONGEST_PAUSE: Duration = Duration::from_mins(15);

/// How long credentials rest after their `refusals`-th refusal in a row, so that an eager agent
/// does not lock the account.
pub fn pause_after(refusals: u32) -> Duration {
    FIRST_PAUSE
        .saturating_mul(2_u32.saturating_pow(refusals.saturating_sub(1)))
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

/// Shares tokens between processes.
///
/// An adapter returns a token only for the `base_url` and `username` that it was saved with,
/// and of several the one that expires last. It never stores a truncated token.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait TokenCache: Send + Sync {
    async fn load(&self, project: &Project) -> Result<Option<IssuedToken>, StoreError>;
    async fn save(&self, project: &Project, issued: &IssuedToken) -> Result<(), StoreError>;
}

/// Logs in to a platform. An adapter makes one request, and quotes neither password nor token.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait PlantAuth: Send + Sync {
    async fn login(&self, context: &CallContext, project: &Project) -> Result<Token, PlantError>;
}
