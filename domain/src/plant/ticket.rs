use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Batch, Project, Repeat};
use crate::{
    access::Caller,
    digest::{Digest, random_hex},
    store::StoreError,
};

/// How long a person has to confirm a write.
pub const TICKET_LIFETIME: Duration = Duration::from_mins(2);

/// Stands for the question that a person was asked.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket(pub String);

impl Ticket {
    pub fn generate() -> Self {
        Self(random_hex::<32>())
    }

    /// For a question that says that the batch was sent already.
    pub fn generate_for_repeat(repeat: &Repeat) -> Self {
        Self(Self::generate().0 + &told_of(repeat))
    }

    /// Whether its question said all this. That cannot be forged, as it is part of the ticket's key.
    pub fn has_told_of(&self, repeat: &Repeat) -> bool {
        self.0.ends_with(&told_of(repeat))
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

fn told_of(repeat: &Repeat) -> String {
    format!(".{}.{}", repeat.request_id, repeat.is_overwritten)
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
