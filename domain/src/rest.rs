//! A request to a REST back end and its reply, in our own terms. The adapter's mapping knows the wire.

use crate::{JsonObject, backend::UpstreamError, code::ErrorCode, records::ReplyData, text::loggable_name};

/// A value costs far more memory than its few bytes of JSON, so the limit on bytes is not enough.
pub const MAX_REPLY_VALUES: usize = 250_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RestRequest {
    pub tool: String,
    /// Cleaned and checked, under our names. Those that are absent are left out.
    pub arguments: JsonObject,
}

#[derive(Debug, Clone, PartialEq)]
pub struct RestReply {
    /// The reply as it came, but for the caller's token.
    pub raw: String,
    pub data: ReplyData,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RestError {
    pub kind: RestErrorKind,
    /// The reply as it came, but for the caller's token, if it was JSON.
    pub raw_reply: Option<String>,
}

/// Its text is for the log, and holds none of the back end's words.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum RestErrorKind {
    /// No request was made.
    #[error("bad value for {argument}")]
    Unsendable { argument: String, reason: Unsendable },
    #[error(transparent)]
    NoReply(UpstreamError),
    #[error("the back end answered HTTP {status}")]
    HttpError {
        status: u16,
        meaning: ErrorCode,
        /// The back end's explanation, if it gave one that is meant for its users.
        message: Option<String>,
    },
    /// A firewall, a login page or the web server has answered in the application's place.
    #[error("the back end answered HTTP {status} with an HTML page")]
    HtmlPage { status: u16, meaning: ErrorCode },
    /// The back end answered with another code than the one for success.
    #[error("the back end answered code {}", loggable_name(.code))]
    Refused {
        code: String,
        /// `None` if the settings do not say what the code means.
        meaning: Option<ErrorCode>,
        /// The back end's explanation, if it gave one that is meant for staff.
        message: Option<String>,
    },
    #[error("the back end answered with success, but without the thing that was asked for")]
    NothingFound,
    #[error("malformed reply: {0}")]
    Malformed(String),
    #[error("the reply has more than the limit of {MAX_REPLY_VALUES} values")]
    TooManyValues,
    #[error("the tool is not on the employee's enabled list")]
    NotEnabled,
}

/// Why a value cannot go where the mapping puts it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unsendable {
    NotAPathSegment,
    CommaInItem,
    NotForAHeader,
    AddressTooLong,
    DateOutOfRange,
}

impl RestErrorKind {
    /// The back end's own explanation, where that is meant for its users.
    pub fn message(&self) -> Option<&str> {
        match self {
            Self::HttpError { message, .. } | Self::Refused { message, .. } => message.as_deref(),
            _ => None,
        }
    }

    pub fn code(&self) -> ErrorCode {
        match self {
            Self::Unsendable { .. } => ErrorCode::BadArguments,
            Self::NoReply(error) => error.code(),
            Self::HttpError { meaning, .. } | Self::HtmlPage { meaning, .. } => *meaning,
            Self::Refused { meaning, .. } => meaning.unwrap_or(ErrorCode::Other),
            Self::NothingFound => ErrorCode::NotFound,
            Self::Malformed(_) => ErrorCode::Other,
            Self::TooManyValues => ErrorCode::TooMuchData,
            Self::NotEnabled => ErrorCode::ToolDisabled,
        }
    }
}

impl From<RestErrorKind> for RestError {
    fn from(kind: RestErrorKind) -> Self {
        Self { kind, raw_reply: None }
    }
}
