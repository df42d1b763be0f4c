use std::sync::Arc;

use opsgate_domain::{
    access::{Caller, SessionId, SessionStore, UnreadableSession},
    call::Transport,
    clock::Clock,
    store::StoreError,
};

pub struct Sessions {
    pub store: Arc<dyn SessionStore>,
    pub clock: Arc<dyn Clock>,
}

/// Why a session id establishes no caller.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Denial {
    Unknown,
    Expired,
    Unreadable(UnreadableSession),
    StoreUnavailable(StoreError),
}

impl Sessions {
    /// Asks the store every time, so that a revocation holds at once.
    pub async fn authenticate(&self, id: &SessionId) -> Result<Caller, Denial> {
        let stored = self.store.find(id).await.map_err(Denial::StoreUnavailable)?;
        let session = stored.ok_or(Denial::Unknown)?.map_err(Denial::Unreadable)?;
        if session.is_expired(self.clock.now()) {
            return Err(Denial::Expired);
        }
        let digest = Some(id.digest().clone());
        Ok(Caller {
            transport: Transport::Http,
            grants: session.grants,
            session: digest,
            client_request: None,
        })
    }
}
