use async_trait::async_trait;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{PointPattern, PointWrite};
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

/// Which lines are wanted. The default takes all.
#[derive(Debug, Clone, Default)]
pub struct AuditFilter {
    pub project: Option<String>,
    pub point: Option<PointPattern>,
}

impl AuditFilter {
    pub fn takes(&self, entry: &AuditEntry) -> bool {
        let names_point = |pattern: &PointPattern| {
            entry
                .points
                .iter()
                .any(|point| pattern.matches_in_any_case(&point.point_id))
        };
        self.project.as_ref().is_none_or(|project| *project == entry.project)
            && self.point.as_ref().is_none_or(names_point)
    }
}

#[derive(Debug, Clone, Default)]
pub struct AuditLines {
    /// Oldest first.
    pub entries: Vec<AuditEntry>,
    /// The numbers of the lines that cannot be read.
    pub unreadable: Vec<usize>,
}

/// Records the point writes.
///
/// An adapter returns only once the entry would survive a power cut, and keeps the entries of
/// several processes apart.
#[async_trait]
pub trait AuditLog: Send + Sync {
    async fn append(&self, entry: &AuditEntry) -> Result<(), StoreError>;
    /// Whether a line could be appended. It writes none.
    async fn check(&self) -> Result<(), StoreError>;
    async fn read(&self, filter: &AuditFilter) -> Result<AuditLines, StoreError>;
}
