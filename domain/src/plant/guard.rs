use std::time::Duration;

use async_trait::async_trait;
use serde_json::json;

use super::{Batch, Project};
use crate::{
    access::Caller,
    digest::{Digest, random_hex},
    store::StoreError,
};

/// How long a person has to confirm a write.
pub const TICKET_LIFETIME: Duration = Duration::from_mins(2);
/// How long a batch is refused after its outcome was unknown.
pub const REPEAT_PAUSE: Duration = Duration::from_secs(60);

/// Stands for the question that a person was asked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ticket(pub String);

impl Ticket {
    pub fn generate() -> Self {
        Self(random_hex::<32>())
    }

    /// The key under which the ticket is stored. With another caller, project or batch it is
    /// another key, so the ticket is neither found nor used up.
    pub fn bound_to(&self, caller: &Caller, project: &Project, batch: &Batch) -> Digest {
        let session = caller.session.as_ref().map(Digest::as_str);
        Digest::of(
            json!([
                self.0,
                session,
                caller.grants.subject,
                project.key,
                project.base_url,
                batch
            ])
            .to_string(),
        )
    }
}

/// Keeps the open confirmations.
///
/// An adapter lets exactly one `take` succeed per `put`, and none after `lifetime`.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait TicketStore: Send + Sync {
    async fn put(&self, key: &Digest, lifetime: Duration) -> Result<(), StoreError>;
    async fn take(&self, key: &Digest) -> Result<bool, StoreError>;
}

/// Stops a batch, or a refused login, from being sent again by a client's or an agent's retry.
///
/// An adapter lets exactly one of several concurrent claims succeed, and keeps its claims when
/// the process dies: a killed gateway leaves an unknown outcome behind.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait RepeatGuard: Send + Sync {
    async fn is_claimed(&self, key: &Digest) -> Result<bool, StoreError>;
    /// Says whether the key was free.
    async fn claim(&self, key: &Digest, lifetime: Duration) -> Result<bool, StoreError>;
    /// Ends the claim after `delay`, which may be zero.
    async fn release_after(&self, key: &Digest, delay: Duration) -> Result<(), StoreError>;
}
