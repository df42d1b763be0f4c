//! Why a call failed: one message for the client, another for the log.

use std::{fmt, time::Duration};

use opsgate_domain::{
    code::ErrorCode,
    rest::RestErrorKind,
    text::{first_chars, quoted},
};

use crate::{ErrorForm, Language, presenter::markdown};

const QUOTED_MESSAGE_CHARS: usize = 200;

#[derive(Debug, Clone)]
pub struct Failure {
    pub code: ErrorCode,
    /// For the client. It says that the call failed.
    pub message: String,
    pub form: ErrorForm,
    pub retry_after: Option<Duration>,
    /// The page of the approval that this is about. It opens nothing without a sign-in.
    pub approval_url: Option<Box<str>>,
    /// The back end's own reply. It never reaches an agent.
    pub raw_reply: Option<String>,
    pub cause: Box<Cause>,
}

/// For the log and for `doctor`. It cannot be serialised, and its text quotes neither an
/// argument nor a reply.
#[derive(Debug, Clone)]
pub enum Cause {
    Text(String),
    /// Kept typed, so that `doctor` can name the setting that mends it.
    Rest(RestErrorKind),
    /// A service's login got no token.
    Login(RestErrorKind),
}

impl Failure {
    pub(crate) fn new(code: ErrorCode, message: String, cause: impl Into<Cause>) -> Self {
        Self {
            code,
            message,
            form: ErrorForm::ToolResult,
            retry_after: None,
            approval_url: None,
            raw_reply: None,
            cause: Box::new(cause.into()),
        }
    }

    pub fn english(code: ErrorCode, reason: &str, cause: impl Into<Cause>) -> Self {
        Self::new(code, format!("The call failed ({}): {reason}", code.as_str()), cause)
    }

    /// The message is the code's fixed sentence.
    pub fn chinese(code: ErrorCode, cause: impl Into<Cause>) -> Self {
        Self::chinese_saying(code, code.chinese_message(), cause)
    }

    pub(crate) fn chinese_saying(code: ErrorCode, reason: &str, cause: impl Into<Cause>) -> Self {
        Self::new(code, format!("调用失败（{}）：{reason}", code.as_str()), cause)
    }

    /// Adds the back end's own explanation, if it gave one that is meant for its users.
    pub(crate) fn quoting_the_back_end(mut self, introduction: &str) -> Self {
        if let Cause::Rest(error) = &*self.cause
            && let Some(message) = error.message()
        {
            self.message.push('\n');
            self.message.push_str(introduction);
            markdown::push_text(&mut self.message, first_chars(message, QUOTED_MESSAGE_CHARS));
        }
        self
    }

    pub fn in_language(language: Language, code: ErrorCode, english: &str, cause: impl Into<Cause>) -> Self {
        match language {
            Language::English => Self::english(code, english, cause),
            Language::Chinese => Self::chinese(code, cause),
        }
    }

    /// Whether the back end has worked, and said no to these very arguments.
    pub(crate) fn is_about_the_query(&self) -> bool {
        [ErrorCode::NotFound, ErrorCode::Rejected].contains(&self.code)
    }

    /// One message for both cases, so that it does not tell which tools exist.
    pub fn unknown_tool(name: &str) -> Self {
        let name = quoted(name);
        let message = format!("Unknown tool {name}: it does not exist, or this caller has no access to its connector.");
        Self {
            form: ErrorForm::ProtocolError,
            ..Self::new(ErrorCode::UnknownTool, message, "no such tool for this caller")
        }
    }
}

impl From<&str> for Cause {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Cause {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(formatter),
            Self::Rest(error) => error.fmt(formatter),
            Self::Login(error) => write!(formatter, "the login failed: {error}"),
        }
    }
}
