use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use opsgate_domain::{
    access::{
        Caller, Grants, RoleSource, Session, SessionId, SessionOrigin, SessionStore, StoredSession, UnreadableSession,
    },
    backend::BaseUrl,
    call::Transport,
    clock::Clock,
    store::StoreError,
};

/// Issues and checks the sessions of HTTP callers.
#[derive(Clone)]
pub struct Sessions {
    pub store: Arc<dyn SessionStore>,
    pub roles: Arc<dyn RoleSource>,
    pub clock: Arc<dyn Clock>,
    /// This gateway's `public_url`.
    pub gateway: Option<BaseUrl>,
}

/// Why a session id establishes no caller.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SessionDenial {
    Unknown,
    Expired,
    Unreadable(UnreadableSession),
    StoreUnavailable(StoreError),
}

impl Sessions {
    /// Asks the store every time, so that a revocation holds at once.
    pub async fn authenticate(&self, id: SessionId) -> Result<Caller, SessionDenial> {
        let record = self.store.find(&id).await.map_err(SessionDenial::StoreUnavailable)?;
        let record = record.ok_or(SessionDenial::Unknown)?;
        let mut session = record.map_err(SessionDenial::Unreadable)?;
        if session.is_expired(self.clock.now()) {
            return Err(SessionDenial::Expired);
        }
        if session.origin.way.is_some() && session.origin.gateway != self.gateway {
            return Err(SessionDenial::Unknown);
        }
        if !session.origin.groups.is_empty() {
            session.grants.roles = self.roles.roles().names_for_groups(&session.origin.groups);
        }
        let role = if session.grants.roles.is_empty() {
            Arc::default()
        } else {
            self.roles.roles().combined(&session.grants.roles)
        };
        Ok(Caller {
            origin: session.origin,
            session: Some(id),
            ..Caller::new(Transport::Http, session.grants, role)
        })
    }

    /// The caller as the store has it now, for a step that comes long after the request began.
    pub(crate) async fn authenticate_again(&self, caller: &Caller) -> Result<Caller, SessionDenial> {
        match &caller.session {
            Some(id) => self.authenticate(id.clone()).await,
            None => Ok(caller.clone()),
        }
    }

    /// Without a lifetime, the session lasts as long as its store.
    pub async fn issue(
        &self,
        grants: Grants,
        origin: SessionOrigin,
        lifetime: Option<Duration>,
    ) -> Result<SessionId, StoreError> {
        let expires_at = lifetime.map(|lifetime| self.clock.now().checked_add(lifetime).unwrap_or(Timestamp::MAX));
        let id = SessionId::generate();
        self.store
            .insert(
                &id,
                &Session {
                    grants,
                    origin,
                    expires_at,
                },
            )
            .await?;
        Ok(id)
    }

    pub async fn list(&self) -> Result<Vec<StoredSession>, StoreError> {
        self.store.list().await
    }
}
