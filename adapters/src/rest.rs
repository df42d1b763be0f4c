//! One mapping between a tool and a REST route: how its request is built, and how its reply is read.

mod argument;
mod envelope;
mod keys;
mod layout;
mod reply;
mod request;
mod route;
mod settings;
mod tree;

use opsgate_domain::{
    JsonObject,
    backend::BaseUrl,
    call::RequestId,
    rest::{RestError, RestErrorKind, RestReply},
    secret::redact,
    setting::SettingError,
    tool::{Argument, View},
};
use reqwest::Request;

pub use argument::text_of;
pub(crate) use envelope::{Envelope, malformed};
pub use layout::{Layout, Pointer};
use reply::ReplyMapping;
pub(crate) use request::RequestMapping;
pub use route::Route;
pub use settings::*;
pub(crate) use tree::{Found, Node};

use crate::upstream::{HttpReply, Trip, Upstream};

/// A tool's route.
pub struct Endpoint {
    request: RequestMapping,
    reply: ReplyMapping,
}

impl Endpoint {
    /// `arguments` are those that the tool offers.
    pub fn new(
        habits: &Habits,
        settings: &EndpointSettings,
        arguments: &[Argument],
        view: &View,
    ) -> Result<Self, SettingError> {
        Ok(Self {
            request: RequestMapping::new(habits, settings, arguments)?,
            reply: ReplyMapping::new(habits, settings, view)?,
        })
    }

    /// Without the credential.
    pub fn request(
        &self,
        base_url: &BaseUrl,
        request_id: &RequestId,
        arguments: &JsonObject,
    ) -> Result<Request, RestErrorKind> {
        self.request.build(base_url, request_id, arguments)
    }

    pub fn read_reply(&self, base_url: &BaseUrl, status: u16, text: String) -> Result<RestReply, RestError> {
        self.reply.read(base_url, status, text)
    }
}

/// Sends a request, and removes the secrets from its reply before anything reads that.
pub(crate) async fn send<'a>(
    upstream: &Upstream,
    request: Request,
    trip: Trip<'_>,
    secrets: impl IntoIterator<Item = &'a str>,
) -> Result<HttpReply, RestErrorKind> {
    let mut reply = upstream.send(request, trip).await.map_err(RestErrorKind::NoReply)?;
    // A body that is not text is not JSON either. Its start may still show that it is an HTML page.
    if !reply.is_text {
        reply.text = if reply.text.trim_start().starts_with('<') {
            "<"
        } else {
            ""
        }
        .to_owned();
    }
    reply.text = secrets.into_iter().fold(reply.text, redact);
    Ok(reply)
}
