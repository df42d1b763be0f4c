//! Reads the status and the code of a reply, which say whether the rest of it is an answer.

use std::collections::BTreeMap;

use opsgate_domain::{
    code::ErrorCode,
    rest::{MAX_REPLY_VALUES, RestError, RestErrorKind},
};

use super::{EndpointSettings, Habits, Node, Pointer};

/// What ThinkPHP sends for a crash: an exception's default code, and PHP's levels for a warning, a notice and a
/// deprecation.
const CRASH_CODES: [&str; 4] = ["0", "2", "8", "8192"];

pub(crate) struct Envelope {
    code: Pointer,
    msg: Pointer,
    success_code: String,
    codes: BTreeMap<String, ErrorCode>,
}

impl Envelope {
    pub(crate) fn new(habits: &Habits, own: &EndpointSettings) -> Self {
        let mut codes = habits.codes.clone();
        codes.extend(own.codes.clone());
        Self {
            code: own.layout.pointer(&habits.layout, |layout| &layout.code, "/code"),
            msg: own.layout.pointer(&habits.layout, |layout| &layout.msg, "/msg"),
            success_code: habits.success_code.clone(),
            codes,
        }
    }

    /// Gives a successful reply to `read_content`. A failure keeps the reply, if that is JSON.
    pub(crate) fn open<T>(
        &self,
        status: u16,
        text: &str,
        read_content: impl FnOnce(Node) -> Result<T, RestErrorKind>,
    ) -> Result<T, RestError> {
        if has_too_many_values(text) {
            return Err(RestErrorKind::TooManyValues.into());
        }
        let Ok(mut root) = serde_json::from_str::<Node>(text) else {
            return Err(not_json(status, text).into());
        };
        let content = self.check_success(status, &mut root).and_then(|()| read_content(root));
        content.map_err(|kind| RestError {
            kind,
            raw_reply: Some(text.to_owned()),
        })
    }

    fn check_success(&self, status: u16, root: &mut Node) -> Result<(), RestErrorKind> {
        let code = root.text_at(self.code.steps());
        let message = root.text_at(self.msg.steps()).unwrap_or_default();
        if !(200..300).contains(&status) {
            let may_be_crash = matches!(status, 404 | 405 | 500..);
            let meant = code.filter(|code| !(may_be_crash && CRASH_CODES.contains(&code.as_str())));
            let meaning = meant.and_then(|code| self.meaning_of(&code, &message));
            return Err(RestErrorKind::HttpError {
                status,
                meaning: meaning.unwrap_or(meaning_of_status(status)),
            });
        }
        let code = code.ok_or_else(|| malformed("code is missing"))?;
        if code == self.success_code {
            return Ok(());
        }
        // The message of any other failure may hold SQL and paths.
        let meaning = self.meaning_of(&code, &message);
        let is_for_staff = meaning.is_some_and(|meaning| meaning != ErrorCode::Other);
        let message = Some(message).filter(|message| is_for_staff && !message.is_empty());
        Err(RestErrorKind::Refused { code, meaning, message })
    }

    /// Where crashes and refusals share a code, only the message tells them apart.
    fn meaning_of(&self, code: &str, message: &str) -> Option<ErrorCode> {
        let stated = self
            .codes
            .get(&format!("{code}:{}", message.trim()))
            .or(self.codes.get(code));
        stated.copied().or_else(|| ErrorCode::from_backend(code))
    }
}

pub(crate) fn malformed(check: impl Into<String>) -> RestErrorKind {
    RestErrorKind::Malformed(check.into())
}

fn not_json(status: u16, text: &str) -> RestErrorKind {
    let meaning = meaning_of_status(status);
    if text.trim_start().starts_with('<') {
        RestErrorKind::HtmlPage { status, meaning }
    } else if (200..300).contains(&status) {
        malformed("it is not JSON, or is nested too deeply")
    } else {
        RestErrorKind::HttpError { status, meaning }
    }
}

/// Each value follows a comma or an opening bracket, and counting those costs no memory.
fn has_too_many_values(text: &str) -> bool {
    let mut separators = memchr::memchr3_iter(b',', b'[', b'{', text.as_bytes());
    text.len() > MAX_REPLY_VALUES && separators.nth(MAX_REPLY_VALUES).is_some()
}

fn meaning_of_status(status: u16) -> ErrorCode {
    match status {
        401 => ErrorCode::SessionInvalid,
        403 => ErrorCode::Forbidden,
        413 | 414 => ErrorCode::TooMuchData,
        429 => ErrorCode::TooManyCalls,
        502..=504 => ErrorCode::Unavailable,
        _ => ErrorCode::Other,
    }
}
