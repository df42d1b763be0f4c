use async_trait::async_trait;
use jiff::Timestamp;
use secrecy::{ExposeSecret, SecretString};

use serde::{Deserialize, Serialize};

use super::{Grants, Way};
use crate::{
    backend::BaseUrl,
    digest::{Digest, random_hex},
    store::StoreError,
    text::MAX_TEXT_CHARS,
};

const PREFIX: &str = "GWS_";

/// The bearer value of an HTTP caller.
#[derive(Debug, Clone)]
pub struct SessionId {
    /// `None` for a session that a stored record refers to.
    value: Option<SecretString>,
    digest: Digest,
}

impl SessionId {
    pub fn generate() -> Self {
        Self::new(&[PREFIX, &random_hex::<32>()].concat())
    }

    pub fn parse(text: &str) -> Option<Self> {
        let rest = text.strip_prefix(PREFIX)?;
        let fits = (1..=MAX_TEXT_CHARS).contains(&rest.len()) && rest.bytes().all(|byte| byte.is_ascii_graphic());
        fits.then(|| Self::new(text))
    }

    fn new(text: &str) -> Self {
        Self {
            value: Some(text.into()),
            digest: Digest::of(text),
        }
    }

    pub fn known_only_by(digest: Digest) -> Self {
        Self { value: None, digest }
    }

    /// Empty if only the digest is known.
    pub fn expose(&self) -> &str {
        self.value.as_ref().map_or("", ExposeSecret::expose_secret)
    }

    pub fn digest(&self) -> &Digest {
        &self.digest
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Session {
    pub grants: Grants,
    pub origin: SessionOrigin,
    pub expires_at: Option<Timestamp>,
}

/// How a session came about.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SessionOrigin {
    /// The person's, for pages.
    pub name: Option<String>,
    /// What the client called itself.
    pub client: Option<String>,
    /// `None` unless a person made it in a browser.
    pub way: Option<Way>,
    /// The operator who invited that person on the admin page.
    pub invited_by: Option<String>,
    /// The key of that browser's sign-in.
    pub browser: Option<Digest>,
    /// The `public_url` of the gateway at which it was made. It is good at no other that shares the store.
    pub gateway: Option<BaseUrl>,
    /// The provider's groups that gave the person a role. They, and not the names of those roles, count from then on.
    pub groups: Vec<String>,
}

impl SessionOrigin {
    /// An invitation from the admin page does not count: its operator may have kept the link, and be an approver too.
    pub fn is_vouched_for_by(&self, way: Way) -> bool {
        self.way == Some(way) && self.invited_by.is_none()
    }
}

impl Session {
    pub fn is_expired(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|expiry| expiry <= now)
    }
}

/// A stored record that is not a session. It names the field, never its value.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("unreadable session record: {0}")]
pub struct UnreadableSession(pub &'static str);

/// What a store holds under a session's key. Another application may have written it.
pub type SessionRecord = Result<Session, UnreadableSession>;

/// What could make a store lose sessions.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Durability {
    /// The store's name for the way in which it drops sessions when its memory is full, if it does.
    pub eviction: Option<String>,
    pub survives_restart: bool,
    /// Another application keeps its data in the same place, and may clear all of it.
    pub is_shared: bool,
}

/// One entry of a session store.
#[derive(Debug, Clone)]
pub struct StoredSession {
    pub digest: Digest,
    pub session: SessionRecord,
    /// The store's own key, which may hold the session id.
    pub key: SecretString,
}

/// Keeps the HTTP sessions.
///
/// An adapter caches nothing, so that a removal holds at once, answers within
/// [`STORE_TIMEOUT`](crate::store::STORE_TIMEOUT), and drops expired sessions by itself.
#[async_trait]
pub trait SessionStore: Send + Sync {
    async fn find(&self, id: &SessionId) -> Result<Option<SessionRecord>, StoreError>;
    async fn insert(&self, id: &SessionId, session: &Session) -> Result<(), StoreError>;
    /// Includes the sessions that another application wrote.
    async fn list(&self) -> Result<Vec<StoredSession>, StoreError>;
    async fn remove(&self, stored: &StoredSession) -> Result<(), StoreError>;
    async fn remove_by_id(&self, id: &SessionId) -> Result<(), StoreError>;
    /// Reads as `find` does, and writes something.
    async fn ping(&self) -> Result<(), StoreError>;
    async fn durability(&self) -> Result<Durability, StoreError>;
}
