//! A platform's HTTP response, and the errors that can be made of it.

use opsgate_domain::{
    backend::UpstreamError,
    plant::{PlantError, PlantErrorKind, Project},
    secret::{Token, redact},
    text::{first_chars, loggable_name},
};
use secrecy::ExposeSecret;

use super::reply_fields::ReplyFields;
use crate::upstream::HttpReply;

const QUOTED_CHARS: usize = 300;

pub(super) struct PlantResponse<'a> {
    project: &'a Project,
    route: &'static str,
    pub status: u16,
    /// The request's token is removed from it already.
    pub text: String,
    pub fields: ReplyFields,
}

impl<'a> PlantResponse<'a> {
    /// `token` is the one that the request carried.
    pub(super) fn read(reply: HttpReply, route: &'static str, project: &'a Project, token: Option<&Token>) -> Self {
        let text = redact(reply.text, token.map_or("", Token::expose));
        let fields = if reply.is_text {
            ReplyFields::read(&text)
        } else {
            ReplyFields::default()
        };
        Self {
            project,
            route,
            status: reply.status,
            text,
            fields,
        }
    }

    pub(super) fn is_2xx(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Whether the status says no. With 408 and 499, a server or proxy only says that it gave up waiting.
    pub(super) fn status_refuses(&self) -> bool {
        matches!(self.status, 400..=407 | 409..=498)
    }

    pub(super) fn errcode_error(&self, errcode: &str, expired_token_codes: &[i64]) -> PlantError {
        PlantError {
            is_token_expired: expired_token_codes.iter().any(|expired| expired.to_string() == errcode),
            ..self.code_error("errcode", errcode, self.fields.msg.as_deref())
        }
    }

    /// For a reply whose `field` holds another code than 0.
    pub(super) fn code_error(&self, field: &str, code: &str, message: Option<&str>) -> PlantError {
        let code = loggable_name(code);
        PlantError {
            kind: PlantErrorKind::Refused {
                platform_code: code.to_owned(),
            },
            is_token_expired: false,
            summary: format!("{} answered {field} {code}", self.route),
            quotation: self.quote(message.unwrap_or_default()),
            raw_reply: Some(self.without_secrets(&self.text)),
        }
    }

    /// For an HTTP error, or a reply that is not the expected JSON. The caller is shown the start of `words`.
    pub(super) fn unexpected(&self, words: &str) -> PlantError {
        let kind = match self.status {
            200..=299 if self.text.trim_start().starts_with('<') => PlantErrorKind::WrongAddress,
            200..=299 => PlantErrorKind::NotUnderstood,
            400..=403 | 422 => PlantErrorKind::Denied,
            429 => PlantErrorKind::TooManyCalls,
            502..=504 => PlantErrorKind::Unavailable,
            500.. => PlantErrorKind::Crashed,
            _ => PlantErrorKind::WrongAddress,
        };
        let mut summary = format!("{} answered HTTP {}", self.route, self.status);
        if self.is_2xx() {
            summary.push_str(", but not with the expected JSON");
        }
        PlantError {
            kind,
            is_token_expired: self.status == 401,
            summary,
            quotation: self.quote(words),
            raw_reply: None,
        }
    }

    /// Cut last, so that no half of a secret is left.
    fn quote(&self, text: &str) -> String {
        first_chars(&self.without_secrets(text), QUOTED_CHARS).to_owned()
    }

    fn without_secrets(&self, text: &str) -> String {
        let text = redact(text.to_owned(), self.project.password.expose_secret());
        redact(text, self.fields.token.as_deref().unwrap_or_default())
    }
}

pub(super) fn no_reply(route: &str, error: UpstreamError) -> PlantError {
    PlantError {
        summary: format!("{route}: {error}"),
        kind: PlantErrorKind::NoReply(error),
        is_token_expired: false,
        quotation: String::new(),
        raw_reply: None,
    }
}
