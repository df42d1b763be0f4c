//! Why a call failed: one message for the client, another for the log.

use std::{fmt, time::Duration};

use opsgate_domain::{code::ErrorCode, freight::FreightError, plant::PlantError};

#[derive(Debug, Clone)]
pub struct Failure {
    pub code: ErrorCode,
    /// For the client. It says that the call failed.
    pub message: String,
    pub retry_after: Option<Duration>,
    /// Whether the request itself is at fault, which MCP reports as a protocol error.
    pub is_invalid_request: bool,
    /// The back end's own reply. Only an unpresented call keeps it.
    pub envelope: Option<String>,
    pub cause: Box<Cause>,
}

/// For the log and for `doctor`. It cannot be serialised, and its text quotes neither an
/// argument nor a reply.
#[derive(Debug, Clone)]
pub enum Cause {
    Gateway(String),
    Plant(PlantError),
    Freight(FreightError),
}

/// Plant engineers read English, freight staff Chinese.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Language {
    English,
    Chinese,
}

impl Failure {
    pub(crate) fn new(code: ErrorCode, message: String, cause: impl Into<Cause>) -> Self {
        let cause = Box::new(cause.into());
        Self {
            code,
            message,
            retry_after: None,
            is_invalid_request: false,
            envelope: None,
            cause,
        }
    }

    pub(crate) fn english(code: ErrorCode, reason: &str, cause: impl Into<Cause>) -> Self {
        Self::new(code, format!("The call failed ({}): {reason}", code.as_str()), cause)
    }

    pub(crate) fn chinese(code: ErrorCode, cause: impl Into<Cause>) -> Self {
        Self::new(
            code,
            format!("调用失败（{}）：{}", code.as_str(), code.chinese_message()),
            cause,
        )
    }

    pub(crate) fn in_language(language: Language, code: ErrorCode, english: &str, cause: impl Into<Cause>) -> Self {
        match language {
            Language::English => Self::english(code, english, cause),
            Language::Chinese => Self::chinese(code, cause),
        }
    }

    pub(crate) fn invalid_request(code: ErrorCode, message: String, cause: impl Into<Cause>) -> Self {
        Self {
            is_invalid_request: true,
            ..Self::new(code, message, cause)
        }
    }
}

impl From<&str> for Cause {
    fn from(text: &str) -> Self {
        Self::Gateway(text.to_owned())
    }
}

impl From<String> for Cause {
    fn from(text: String) -> Self {
        Self::Gateway(text)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gateway(text) => text.fmt(formatter),
            Self::Plant(error) => error.fmt(formatter),
            Self::Freight(error) => error.fmt(formatter),
        }
    }
}
