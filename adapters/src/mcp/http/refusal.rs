//! A request that reaches no tool: its reply, its log line and its metric.

use std::time::Instant;

use axum::{
    http::{
        HeaderValue, StatusCode,
        header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE},
    },
    response::{IntoResponse, Response},
};
use opsgate_application::access::Denial;
use opsgate_domain::{
    call::{RequestId, Transport},
    digest::Digest,
};
use serde_json::json;

use crate::telemetry::Telemetry;

pub(super) enum Refusal {
    Host(String),
    Origin(String),
    NoSession,
    Session(Denial),
    TooLarge,
    IncompleteBody,
    /// rmcp has answered already.
    Protocol(StatusCode),
}

/// What is known of a request before its caller is.
pub(super) struct Trace<'a> {
    started: Instant,
    session: Option<&'a Digest>,
    client_request: Option<&'a Digest>,
}

impl Refusal {
    pub(super) fn response(&self, request_id: &RequestId) -> Response {
        const IMPLEMENTATION_DEFINED: i32 = -32001;
        let status = self.parts().0;
        let message = match status {
            StatusCode::UNAUTHORIZED => {
                "会话缺失、无效或已过期。请在货运系统中重新获取会话（GWS_…），或请管理员签发，然后更新客户端的 Authorization 配置。 \
                 The session is missing, invalid or expired. Get a new one (GWS_…) from the freight system, or from an \
                 operator (`opsgate session issue`), and send it as `Authorization: Bearer GWS_…`."
            }
            StatusCode::SERVICE_UNAVAILABLE => {
                "服务暂时不可用，请稍后再试。 The session store cannot be reached. Try again shortly."
            }
            StatusCode::FORBIDDEN => {
                "The Host or Origin is not accepted. An operator can set http.public_url or http.allowed_origins."
            }
            StatusCode::PAYLOAD_TOO_LARGE => "The request is larger than the limit of 1 MiB.",
            _ => "The request's body did not arrive within the limit of 10 s.",
        };
        let error =
            json!({"code": IMPLEMENTATION_DEFINED, "message": message, "data": {"request_id": request_id.as_str()}});
        let body = json!({"jsonrpc": "2.0", "id": null, "error": error}).to_string();
        let mut response = (status, [(CONTENT_TYPE, "application/json")], body).into_response();
        response.headers_mut().extend(match status {
            StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
            StatusCode::SERVICE_UNAVAILABLE => Some((RETRY_AFTER, HeaderValue::from_static("2"))),
            _ => None,
        });
        response
    }

    /// The status, the metric's reason and the log's cause.
    fn parts(&self) -> (StatusCode, &'static str, String) {
        let unauthorized = |cause: &str| (StatusCode::UNAUTHORIZED, "session", cause.to_owned());
        match self {
            Self::Host(host) => (StatusCode::FORBIDDEN, "host", format!("Host not accepted: {host}")),
            Self::Origin(origin) => (
                StatusCode::FORBIDDEN,
                "origin",
                format!("Origin not accepted: {origin}"),
            ),
            Self::NoSession => unauthorized("no session in the request"),
            Self::Session(Denial::Unknown) => unauthorized("unknown session"),
            Self::Session(Denial::Expired) => unauthorized("expired session"),
            Self::Session(Denial::Unreadable(error)) => unauthorized(&error.to_string()),
            Self::Session(Denial::StoreUnavailable(error)) => {
                (StatusCode::SERVICE_UNAVAILABLE, "session_store", error.to_string())
            }
            Self::TooLarge => (
                StatusCode::PAYLOAD_TOO_LARGE,
                "too_large",
                "the body is over the limit of 1 MiB".to_owned(),
            ),
            Self::IncompleteBody => (
                StatusCode::REQUEST_TIMEOUT,
                "incomplete_body",
                "no whole body within 10 s".to_owned(),
            ),
            Self::Protocol(status) => (*status, "protocol", "not a valid MCP request".to_owned()),
        }
    }
}

impl<'a> Trace<'a> {
    pub(super) fn new(session: Option<&'a Digest>, client_request: Option<&'a Digest>) -> Self {
        Self {
            started: Instant::now(),
            session,
            client_request,
        }
    }

    pub(super) fn record(&self, refusal: &Refusal, telemetry: &Telemetry) -> RequestId {
        let (request_id, (status, reason, cause)) = (RequestId::new(Transport::Http), refusal.parts());
        telemetry.count_refusal(reason);
        tracing::warn!(
            request_id = request_id.as_str(),
            transport = Transport::Http.as_str(),
            session = self.session.map(Digest::short),
            client_request = self.client_request.map(Digest::short),
            outcome = reason,
            status = status.as_u16(),
            duration_ms = self.started.elapsed().as_micros() as f64 / 1000.0,
            cause,
            "refused"
        );
        request_id
    }
}
