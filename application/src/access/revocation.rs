//! Ends a session, or everything that one person holds.

use opsgate_domain::{access::StoredSession, store::StoreError};

use super::{Invitations, Sessions, SignIns};

pub struct Revocation {
    pub sessions: Sessions,
    pub sign_ins: SignIns,
    pub invitations: Invitations,
}

pub enum WhichSessions {
    /// Every session of this subject, with its sign-ins and invitations.
    OfSubject(String),
    /// The one session whose digest starts like this.
    WithHashPrefix(String),
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Revoked {
    pub sessions: usize,
    pub sign_ins: usize,
    pub invitations: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub enum RevokeError {
    NoMatch,
    /// This many sessions start with the prefix, so none was ended.
    AmbiguousPrefix(usize),
    Store(StoreError),
}

impl Revocation {
    pub async fn revoke(&self, which: &WhichSessions) -> Result<Revoked, RevokeError> {
        let mut revoked = Revoked::default();
        // In this order, because an invitation can make a sign-in, and a sign-in a session.
        if let WhichSessions::OfSubject(subject) = which {
            revoked.invitations = self.invitations.withdraw_all_of(subject).await?;
            revoked.sign_ins = self.sign_ins.end_all_of(subject).await?;
        }
        let mut sessions = self.sessions.list().await?;
        sessions.retain(|stored| which.includes(stored));
        if sessions.len() > 1 && matches!(which, WhichSessions::WithHashPrefix(_)) {
            return Err(RevokeError::AmbiguousPrefix(sessions.len()));
        }
        for stored in &sessions {
            self.sessions.store.remove(stored).await?;
            revoked.sessions += 1;
        }
        if revoked == Revoked::default() {
            return Err(RevokeError::NoMatch);
        }
        Ok(revoked)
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

impl From<StoreError> for RevokeError {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}
