use async_trait::async_trait;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::PointWrite;
use crate::store::StoreError;

/// One line of the audit file. Each is complete alone, so that rotation may part the two lines of a write.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct AuditEntry {
    pub time: Timestamp,
    pub request_id: String,
    pub event: AuditEvent,
    pub caller: Option<String>,
    /// The short hash of an HTTP caller's session.
    pub session: Option<String>,
    pub project: String,
    pub review: Option<String>,
    pub from: String,
    pub points: Vec<PointWrite>,
    pub detail: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AuditEvent {
    /// The gateway said no.
    Refused,
    /// The request is about to leave. One of the outcomes below follows.
    Intent,
    Sent,
    NotSent,
    RefusedByPlatform,
    Unknown,
}

/// Records the point writes.
///
/// An adapter returns only once the entry would survive a power cut, and keeps the entries of
/// several processes apart.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait AuditLog: Send + Sync {
    async fn append(&self, entry: &AuditEntry) -> Result<(), StoreError>;
}
