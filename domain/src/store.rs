//! What all storage ports share.

use std::time::Duration;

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
