use std::{fmt, str::FromStr};

use async_trait::async_trait;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::{History, HistoryQuery, PointWrite};
use crate::{access::Caller, call::RequestId, store::StoreError};

/// Anyone with the project can be refused, and a full disk would stop all writes.
const MAX_REFUSAL_BYTES: usize = 2000;
const MAX_REFUSED_POINTS: usize = 20;

/// One line of the audit. Each is complete alone, so that rotation may part the two lines of a write.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct AuditEntry {
    pub time: Timestamp,
    pub request_id: String,
    pub event: AuditEvent,
    pub caller: Option<String>,
    /// The short hash of an HTTP caller's session.
    pub session: Option<String>,
    /// What the MCP client calls itself. Nothing vouches for it.
    pub client: Option<String>,
    pub project: String,
    pub review: Option<String>,
    /// `None` in a line that is about no write, or that release 0.1.0 wrote.
    pub confirmed_by: Option<ConfirmedBy>,
    pub from: String,
    pub points: Vec<PointWrite>,
    pub detail: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AuditEvent {
    /// The gateway said no.
    Refused,
    /// The write waits for a person in a browser. `Denied`, `Expired`, `Refused` or `Intent` may follow.
    Pending,
    Denied,
    Expired,
    /// The request is about to leave. One of the four outcomes below follows.
    Intent,
    Sent,
    NotSent,
    RefusedByPlatform,
    Unknown,
    /// An operator stopped all writes to the project.
    Paused,
    Resumed,
}

/// How a person said yes.
#[derive(Debug, Clone, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub enum ConfirmedBy {
    /// With the subject who clicked.
    Browser(String),
    Elicitation,
    Terminal,
    /// `opsgate call --yes`.
    Flag,
    Nobody,
}

impl fmt::Display for ConfirmedBy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Browser(subject) => write!(formatter, "browser:{subject}"),
            Self::Elicitation => formatter.write_str("elicitation"),
            Self::Terminal => formatter.write_str("terminal"),
            Self::Flag => formatter.write_str("flag"),
            Self::Nobody => formatter.write_str("nobody"),
        }
    }
}

impl FromStr for ConfirmedBy {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let in_a_browser = Self::Browser(text.strip_prefix("browser:").unwrap_or_default().to_owned());
        let ways = [
            Self::Elicitation,
            Self::Nobody,
            Self::Terminal,
            Self::Flag,
            in_a_browser,
        ];
        ways.into_iter()
            .find(|way| way.to_string() == text)
            .ok_or("is no way to confirm")
    }
}

impl AuditEntry {
    /// With nothing yet about a write.
    pub fn new(time: Timestamp, request_id: &RequestId, event: AuditEvent, caller: &Caller, project: &str) -> Self {
        Self {
            time,
            request_id: request_id.as_str().to_owned(),
            event,
            caller: caller.grants.subject.clone(),
            session: caller.session_hash().map(str::to_owned),
            client: None,
            project: project.to_owned(),
            review: None,
            confirmed_by: None,
            from: String::new(),
            points: Vec::new(),
            detail: None,
        }
    }

    /// Cuts the texts, and keeps as many of the first points as fit into a refusal's line.
    pub fn shortened(mut self) -> Self {
        let optional_texts = [&mut self.caller, &mut self.client, &mut self.review, &mut self.detail];
        for text in optional_texts
            .into_iter()
            .flatten()
            .chain([&mut self.project, &mut self.from])
        {
            cut(text);
        }

        self.points.truncate(MAX_REFUSED_POINTS);
        for point in &mut self.points {
            cut(&mut point.point_id);
            cut(&mut point.value);
        }
        while json!(self).to_string().len() >= MAX_REFUSAL_BYTES {
            self.points.pop();
        }
        self
    }
}

/// To 200 bytes of JSON, so that all the texts of a line always fit.
fn cut(text: &mut String) {
    const MAX_JSON_BYTES: usize = 200;
    text.truncate(text.floor_char_boundary(MAX_JSON_BYTES));
    while json!(text).to_string().len() > MAX_JSON_BYTES {
        text.pop();
    }
}

/// Records the point writes.
///
/// An adapter returns from `append` only once the entry would survive a power cut, and keeps the entries of several
/// processes apart.
#[async_trait]
pub trait AuditLog: Send + Sync {
    async fn append(&self, entry: &AuditEntry) -> Result<(), StoreError>;
    /// Whether a line could be appended. It writes none.
    async fn check(&self) -> Result<(), StoreError>;
    /// Feeds its lines to a [`HistorySearch`](super::HistorySearch).
    async fn search(&self, query: HistoryQuery) -> Result<History, StoreError>;
}
