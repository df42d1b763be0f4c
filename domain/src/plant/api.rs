use std::fmt;

use async_trait::async_trait;

use super::{ApprovedBatch, PlantQuery, Project};
use crate::{
    backend::{CallContext, TransportError},
    secret::Token,
    text::printable,
};

/// A successful reply.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PlantReply {
    /// The platform's own text: a JSON object with at least one key.
    pub text: String,
    pub page: Option<ReplyPage>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ReplyPage {
    pub number: u64,
    pub total_pages: u64,
    pub is_empty: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct PlantError {
    pub route: &'static str,
    pub kind: PlantErrorKind,
    /// The whole reply, if it was JSON with a code and holds no secret.
    pub envelope: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum PlantErrorKind {
    Transport(TransportError),
    /// An HTTP error, or a reply that is not the expected JSON.
    Unexpected {
        status: u16,
        excerpt: String,
    },
    /// `errcode` or `state` is not 0.
    Code {
        field: &'static str,
        code: f64,
        message: String,
        token_expired: bool,
    },
}

impl PlantError {
    /// Whether the platform turned the request away before looking at it.
    pub fn is_unauthorized(&self) -> bool {
        matches!(self.kind, PlantErrorKind::Unexpected { status: 401, .. })
    }

    pub fn is_token_expired(&self) -> bool {
        self.is_unauthorized()
            || matches!(
                self.kind,
                PlantErrorKind::Code {
                    token_expired: true,
                    ..
                }
            )
    }

    /// Whether the platform answered, and the answer was no.
    pub fn is_refusal(&self) -> bool {
        match self.kind {
            PlantErrorKind::Code { .. } => true,
            // With 408 and 499, a server or proxy says that it gave up waiting.
            PlantErrorKind::Unexpected { status, .. } => matches!(status, 400..=407 | 409..=498),
            PlantErrorKind::Transport(_) => false,
        }
    }

    /// What happened, with the platform's own words: for the caller, and not for the log.
    pub fn with_quotation(&self) -> String {
        match &self.kind {
            PlantErrorKind::Unexpected { excerpt: text, .. } | PlantErrorKind::Code { message: text, .. }
                if !text.is_empty() =>
            {
                format!("{self}: {}", printable(text))
            }
            _ => self.to_string(),
        }
    }
}

/// Names the route and what happened, without the platform's words.
impl fmt::Display for PlantError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let route = self.route;
        match &self.kind {
            PlantErrorKind::Transport(error) => write!(formatter, "{route}: {error}"),
            PlantErrorKind::Unexpected {
                status: status @ 200..=299,
                ..
            } => {
                write!(
                    formatter,
                    "{route} answered HTTP {status}, but not with the expected JSON"
                )
            }
            PlantErrorKind::Unexpected { status, .. } => write!(formatter, "{route} answered HTTP {status}"),
            PlantErrorKind::Code { field, code, .. } => write!(formatter, "{route} answered {field} {code}"),
        }
    }
}

/// Reads from and writes to a platform.
///
/// An adapter makes exactly one request per call, a write on a new connection. It removes the
/// token from replies, and the password too from what an error quotes.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait PlantApi: Send + Sync {
    async fn read(
        &self,
        context: &CallContext,
        project: &Project,
        token: &Token,
        query: &PlantQuery,
    ) -> Result<PlantReply, PlantError>;

    async fn write(
        &self,
        context: &CallContext,
        project: &Project,
        token: &Token,
        batch: &ApprovedBatch,
    ) -> Result<PlantReply, PlantError>;
}
