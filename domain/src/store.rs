//! What all storage ports share.

use std::time::Duration;

use async_trait::async_trait;

use crate::digest::Digest;

/// The time that a store gets for one operation.
pub const STORE_TIMEOUT: Duration = Duration::from_secs(2);

/// A store did not do what was asked.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct StoreError {
    pub kind: StoreErrorKind,
    /// For operators. It holds no stored value.
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StoreErrorKind {
    NoSuchTable,
    NoSuchColumn,
    /// The store answered, but what it holds has to be mended.
    BadContent,
    /// The server answered, but no encrypted connection came about.
    Handshake,
    Other,
}

impl StoreError {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            kind: StoreErrorKind::Other,
            message: message.into(),
        }
    }

    pub fn bad_content(message: impl Into<String>) -> Self {
        Self {
            kind: StoreErrorKind::BadContent,
            message: message.into(),
        }
    }
}

/// The kinds of record that an [`ExpiringStore`] keeps apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum RecordKind {
    SignIn,
    Invitation,
    /// A provider's answer that has signed someone in, and must not do so again.
    UsedAttempt,
    OAuthCode,
    Approval,
}

/// A record's new text, and how long that lasts.
#[derive(Debug, Clone, Copy)]
pub struct Lasting<'a> {
    pub text: &'a str,
    pub lifetime: Duration,
}

/// Keeps texts that go away by themselves, for every process that shares the store.
///
/// An adapter caches nothing, and treats a record as absent from the moment that it expires.
#[async_trait]
pub trait ExpiringStore: Send + Sync {
    async fn get(&self, kind: RecordKind, key: &Digest) -> Result<Option<String>, StoreError>;

    async fn list(&self, kind: RecordKind) -> Result<Vec<(Digest, String)>, StoreError>;

    /// Changes the record in one step, if it is still as `before`, and says whether it was. `None` stands for no record.
    async fn swap(
        &self,
        kind: RecordKind,
        key: &Digest,
        before: Option<&str>,
        after: Option<Lasting<'_>>,
    ) -> Result<bool, StoreError>;
}

impl RecordKind {
    /// Its name in a store.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::SignIn => "sign-ins",
            Self::Invitation => "invitations",
            Self::UsedAttempt => "used-attempts",
            Self::OAuthCode => "codes",
            Self::Approval => "approvals",
        }
    }
}
