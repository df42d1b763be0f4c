//! A session's listings at the same moment share one request to the back end. No answer is kept for a later one.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use foldhash::HashMap;
use opsgate_domain::{digest::Digest, tool::ToolDefinition};
use tokio::sync::OnceCell;

use crate::Failure;

type Listing = Result<Vec<Arc<ToolDefinition>>, Failure>;

/// By the digest of the employee's token.
#[derive(Default)]
pub(super) struct Listings(Mutex<HashMap<Digest, Weak<OnceCell<Listing>>>>);

impl Listings {
    /// If the client of the one that asks leaves, the next one asks.
    pub(super) async fn shared(&self, employee: Digest, ask: impl Future<Output = Listing>) -> Listing {
        self.under_way(employee).get_or_init(|| ask).await.clone()
    }

    fn under_way(&self, employee: Digest) -> Arc<OnceCell<Listing>> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|_, listing| listing.upgrade().is_some_and(|listing| !listing.initialized()));
        let listing = all.get(&employee).and_then(Weak::upgrade).unwrap_or_default();
        all.insert(employee, Arc::downgrade(&listing));
        listing
    }
}
