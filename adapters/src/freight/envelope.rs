//! Reads the status and the code of a reply, which say whether the rest of it is an answer.

use opsgate_domain::{
    code::ErrorCode,
    freight::{FreightErrorKind, MAX_REPLY_VALUES},
};

use super::{Wire, tree::Node};

/// ThinkPHP's code for an uncaught exception, whose message may hold SQL and paths.
const UNCAUGHT_EXCEPTION: &str = "0";

/// A well-formed 2xx reply.
pub(super) enum Envelope {
    Success(Node),
    Refusal(FreightErrorKind),
}

/// It fails for anything but a well-formed 2xx reply.
pub(super) fn open(wire: &Wire, status: u16, text: &str) -> Result<Envelope, FreightErrorKind> {
    if has_too_many_values(text) {
        return Err(FreightErrorKind::TooManyValues);
    }
    let mut root = serde_json::from_str::<Node>(text).ok();
    let code = root.as_mut().and_then(|root| root.text_at(wire.layout.code.steps()));
    let meaning = code.as_deref().and_then(|code| wire.meaning_of(code));
    if !(200..300).contains(&status) {
        return Err(FreightErrorKind::HttpError {
            status,
            meaning: meaning.unwrap_or(meaning_of_status(status)),
        });
    }
    let Some(mut root) = root else {
        return Err(malformed("it is not JSON, or is nested too deeply"));
    };
    let Some(code) = code else {
        return Err(malformed("code is missing"));
    };
    if code == wire.success_code {
        return Ok(Envelope::Success(root));
    }

    let is_crash = code == UNCAUGHT_EXCEPTION && meaning.is_none();
    let message = root
        .text_at(wire.layout.msg.steps())
        .filter(|message| !message.is_empty() && !is_crash);
    Ok(Envelope::Refusal(FreightErrorKind::Refused { code, meaning, message }))
}

pub(super) fn malformed(check: impl Into<String>) -> FreightErrorKind {
    FreightErrorKind::Malformed(check.into())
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
        429 => ErrorCode::TooManyCalls,
        502..=504 => ErrorCode::Unavailable,
        _ => ErrorCode::Other,
    }
}
