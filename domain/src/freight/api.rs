use async_trait::async_trait;

use super::{Envelope, FreightQuery, Paging, Shape};
use crate::{
    backend::{CallContext, TransportError},
    code::ErrorCode,
    secret::Token,
    text::loggable_name,
};

/// A value costs far more memory than its few bytes of JSON, so the limit on bytes is not enough.
pub const MAX_REPLY_VALUES: usize = 250_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FreightRequest {
    pub tool: &'static str,
    pub query: FreightQuery,
    pub paging: Option<Paging>,
    pub shape: Shape,
}

/// Its text is for the log, and holds none of the back end's words.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum FreightError {
    #[error(transparent)]
    Transport(#[from] TransportError),
    /// `meaning` is that of the code in the body, if there is one that we know.
    #[error("the back end answered HTTP {status}")]
    Status { status: u16, meaning: Option<ErrorCode> },
    /// A well-formed 2xx envelope with another code than the one for success.
    #[error("the back end answered code {}", loggable_name(.code))]
    Business {
        code: String,
        meaning: Option<ErrorCode>,
        msg: String,
    },
    #[error("malformed reply: {0}")]
    Malformed(String),
    #[error("malformed reply: {place} has the unknown key {}", loggable_name(.key))]
    UnknownKey { place: &'static str, key: String },
    #[error("the reply has more than the limit of {MAX_REPLY_VALUES} values")]
    TooManyValues,
    #[error("the tool is not on the employee's enabled list")]
    NotEnabled,
}

impl FreightError {
    pub fn code(&self) -> ErrorCode {
        match self {
            Self::Transport(error) => error.code(),
            Self::Status {
                meaning: Some(code), ..
            }
            | Self::Business {
                meaning: Some(code), ..
            } => *code,
            Self::Status { status: 401, .. } => ErrorCode::SessionInvalid,
            Self::Status { status: 403, .. } => ErrorCode::Forbidden,
            Self::Status { status: 429, .. } => ErrorCode::TooManyCalls,
            Self::Status { status: 502..=504, .. } => ErrorCode::Unavailable,
            Self::TooManyValues => ErrorCode::TooMuchData,
            Self::NotEnabled => ErrorCode::ToolDisabled,
            _ => ErrorCode::Other,
        }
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
    ) -> Result<Envelope, FreightError>;
}
