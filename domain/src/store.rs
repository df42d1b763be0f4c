//! What all storage ports share.

use std::time::Duration;

/// The time that a store gets for one operation.
pub const STORE_TIMEOUT: Duration = Duration::from_secs(2);

/// A store did not do what was asked. The text is for operators, and holds no stored value.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct StoreError(pub String);
