use async_trait::async_trait;

use super::FreightQuery;
use crate::{
    backend::{CallContext, UpstreamError},
    code::ErrorCode,
    records::{Paging, ReplyData, ReplyKind},
    secret::Token,
    text::loggable_name,
};

/// A value costs far more memory than its few bytes of JSON, so the limit on bytes is not enough.
pub const MAX_REPLY_VALUES: usize = 250_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FreightRequest {
    pub tool: String,
    pub query: FreightQuery,
    pub paging: Option<Paging>,
    pub reply_kind: ReplyKind,
}

#[derive(Debug, Clone, PartialEq)]
pub struct FreightReply {
    /// The reply as it came, but for the caller's token.
    pub raw: String,
    pub data: ReplyData,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FreightError {
    pub kind: FreightErrorKind,
    /// The reply as it came, but for the caller's token, if it was a well-formed envelope.
    pub raw_reply: Option<String>,
}

/// Its text is for the log, and holds none of the back end's words.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum FreightErrorKind {
    #[error(transparent)]
    NoReply(UpstreamError),
    #[error("the back end answered HTTP {status}")]
    HttpError { status: u16, meaning: ErrorCode },
    /// The back end answered with another code than the one for success.
    #[error("the back end answered code {}", loggable_name(.code))]
    Refused {
        code: String,
        /// `None` if the settings do not say what the code means.
        meaning: Option<ErrorCode>,
        /// The back end's explanation, if it gave one that is meant for staff.
        message: Option<String>,
    },
    #[error("malformed reply: {0}")]
    Malformed(String),
    #[error("the reply has more than the limit of {MAX_REPLY_VALUES} values")]
    TooManyValues,
    #[error("the tool is not on the employee's enabled list")]
    NotEnabled,
}

impl FreightErrorKind {
    pub fn code(&self) -> ErrorCode {
        match self {
            Self::NoReply(error) => error.code(),
            Self::HttpError { meaning, .. } => *meaning,
            Self::Refused { meaning, .. } => meaning.unwrap_or(ErrorCode::Other),
            Self::Malformed(_) => ErrorCode::Other,
            Self::TooManyValues => ErrorCode::TooMuchData,
            Self::NotEnabled => ErrorCode::ToolDisabled,
        }
    }
}

impl From<FreightErrorKind> for FreightError {
    fn from(kind: FreightErrorKind) -> Self {
        Self { kind, raw_reply: None }
    }
}

/// Asks the freight back end, as the employee whose token it is given.
///
/// An adapter makes exactly one request per call, caches nothing, and removes the token from
/// the reply before it reads it.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait FreightApi: Send + Sync {
    async fn enabled_tools(&self, context: &CallContext, token: &Token) -> Result<Vec<String>, FreightError>;

    async fn query(
        &self,
        context: &CallContext,
        token: &Token,
        request: &FreightRequest,
    ) -> Result<FreightReply, FreightError>;
}
