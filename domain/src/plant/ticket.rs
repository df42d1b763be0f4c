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

/// Stands for the question that a person was asked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ticket(pub String);

impl Ticket {
    pub fn generate() -> Self {
        Self(random_hex::<32>())
    }

    /// For a question that says that the batch was sent already, by the request with this id.
    pub fn generate_for_repeat(request_id: &str) -> Self {
        Self(format!("{}.{request_id}", Self::generate().0))
    }

    /// The earlier write that the person was told about. It cannot be forged, as it is part of the ticket's key.
    pub fn repeated_request(&self) -> Option<&str> {
        self.0.split_once('.').map(|(_, request_id)| request_id)
    }

    /// The key under which the ticket is stored. With another caller, project or batch it is
    /// another key, so the ticket is neither found nor used up.
    pub fn bound_to(&self, caller: &Caller, project: &Project, batch: &Batch) -> Digest {
        let session = caller.session.as_ref().map(|id| id.digest().as_str());
        let parts = json!([
            self.0,
            session,
            caller.grants.subject,
            project.key,
            project.base_url,
            batch
        ]);
        Digest::of(parts.to_string())
    }
}

/// Keeps the open confirmations.
///
/// An adapter lets exactly one `take` succeed per `put`, and none after `lifetime`.
#[async_trait]
pub trait TicketStore: Send + Sync {
    async fn put(&self, key: &Digest, lifetime: Duration) -> Result<(), StoreError>;
    /// Says whether the ticket was there.
    async fn take(&self, key: &Digest) -> Result<bool, StoreError>;
}
