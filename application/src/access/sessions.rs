use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use opsgate_domain::{
    access::{Caller, Grants, Session, SessionId, SessionStore, StoredSession, UnreadableSession},
    call::Transport,
    clock::Clock,
    store::StoreError,
};

/// Issues, checks and ends the sessions of HTTP callers.
#[derive(Clone)]
pub struct Sessions {
    pub store: Arc<dyn SessionStore>,
    pub clock: Arc<dyn Clock>,
}

/// Why a session id establishes no caller.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SessionDenial {
    Unknown,
    Expired,
    Unreadable(UnreadableSession),
    StoreUnavailable(StoreError),
}

pub enum WhichSessions {
    /// Every session of this subject.
    OfSubject(String),
    /// The one session whose digest starts like this.
    WithHashPrefix(String),
}

#[derive(Debug, PartialEq, Eq)]
pub enum RevokeError {
    NoMatch,
    /// This many sessions start with the prefix, so none was ended.
    AmbiguousPrefix(usize),
    Store(StoreError),
}

impl Sessions {
    /// Asks the store every time, so that a revocation holds at once.
    pub async fn authenticate(&self, id: SessionId) -> Result<Caller, SessionDenial> {
        let record = self.store.find(&id).await.map_err(SessionDenial::StoreUnavailable)?;
        let record = record.ok_or(SessionDenial::Unknown)?;
        let session = record.map_err(SessionDenial::Unreadable)?;
        if session.is_expired(self.clock.now()) {
            return Err(SessionDenial::Expired);
        }
        Ok(Caller {
            transport: Transport::Http,
            grants: session.grants,
            session: Some(id),
            client_request: None,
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
    pub async fn issue(&self, grants: Grants, lifetime: Option<Duration>) -> Result<SessionId, StoreError> {
        let expires_at = lifetime.map(|lifetime| self.clock.now().checked_add(lifetime).unwrap_or(Timestamp::MAX));
        let id = SessionId::generate();
        self.store.insert(&id, &Session { grants, expires_at }).await?;
        Ok(id)
    }

    pub async fn list(&self) -> Result<Vec<StoredSession>, StoreError> {
        self.store.list().await
    }

    /// Says how many sessions it ended.
    pub async fn revoke(&self, which: &WhichSessions) -> Result<usize, RevokeError> {
        let mut sessions = self.list().await.map_err(RevokeError::Store)?;
        sessions.retain(|stored| which.includes(stored));
        if sessions.is_empty() {
            return Err(RevokeError::NoMatch);
        }
        if sessions.len() > 1 && matches!(which, WhichSessions::WithHashPrefix(_)) {
            return Err(RevokeError::AmbiguousPrefix(sessions.len()));
        }
        for stored in &sessions {
            self.store.remove(stored).await.map_err(RevokeError::Store)?;
        }
        Ok(sessions.len())
    }
}

impl WhichSessions {
    fn includes(&self, stored: &StoredSession) -> bool {
        match self {
            Self::OfSubject(subject) => stored
                .session
                .as_ref()
                .is_ok_and(|session| session.grants.subject.as_ref() == Some(subject)),
            Self::WithHashPrefix(prefix) => stored.digest.as_str().starts_with(&prefix.to_lowercase()),
        }
    }
}
