//! Why a request reaches no tool, and what its sender and the log are told.

use axum::{
    Extension,
    http::{
        HeaderName, StatusCode,
        header::{RETRY_AFTER, WWW_AUTHENTICATE},
    },
    response::{IntoResponse, Response},
};
use opsgate_application::access::SessionDenial;

#[derive(Clone)]
pub(super) enum Refusal {
    Host(String),
    Origin(String),
    NoSession,
    Session(SessionDenial),
    TooLarge,
    IncompleteBody,
}

pub(super) struct Explained {
    pub status: StatusCode,
    pub header: Option<(HeaderName, &'static str)>,
    /// For the sender.
    pub message: &'static str,
    /// The metric's label.
    pub reason: &'static str,
    /// For the log.
    pub cause: String,
}

impl Refusal {
    pub(super) fn explain(&self) -> Explained {
        match self {
            Self::Host(host) => Explained::foreign("host", format!("Host not accepted: {host}")),
            Self::Origin(origin) => Explained::foreign("origin", format!("Origin not accepted: {origin}")),
            Self::NoSession => Explained::unauthorized("no session in the request"),
            Self::Session(SessionDenial::Unknown) => Explained::unauthorized("unknown session"),
            Self::Session(SessionDenial::Expired) => Explained::unauthorized("expired session"),
            Self::Session(SessionDenial::Unreadable(error)) => Explained::unauthorized(&error.to_string()),
            Self::Session(SessionDenial::StoreUnavailable(error)) => Explained {
                status: StatusCode::SERVICE_UNAVAILABLE,
                header: Some((RETRY_AFTER, "2")),
                message: "服务暂时不可用，请稍后再试。 The session store cannot be reached. Try again shortly.",
                reason: "session_store",
                cause: error.to_string(),
            },
            Self::TooLarge => Explained {
                status: StatusCode::PAYLOAD_TOO_LARGE,
                header: None,
                message: "The request is larger than the limit of 1 MiB.",
                reason: "too_large",
                cause: "the body is over the limit of 1 MiB".to_owned(),
            },
            Self::IncompleteBody => Explained {
                status: StatusCode::REQUEST_TIMEOUT,
                header: None,
                message: "The request's body did not arrive within the limit of 10 s.",
                reason: "incomplete_body",
                cause: "no whole body within 10 s".to_owned(),
            },
        }
    }
}

/// The refusal travels outward in the response, to the layer that words it.
impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.explain().status, Extension(self)).into_response()
    }
}

impl Explained {
    fn foreign(reason: &'static str, cause: String) -> Self {
        Self {
            status: StatusCode::FORBIDDEN,
            header: None,
            message: "The Host or Origin is not accepted. An operator can set http.public_url or http.allowed_origins.",
            reason,
            cause,
        }
    }

    fn unauthorized(cause: &str) -> Self {
        Self {
            status: StatusCode::UNAUTHORIZED,
            header: Some((WWW_AUTHENTICATE, "Bearer")),
            message: "会话缺失、无效或已过期。请在货运系统中重新获取会话（GWS_…），或请管理员签发，然后更新客户端的 Authorization 配置。 \
                The session is missing, invalid or expired. Get a new one (GWS_…) from the freight system, or from an \
                operator (`opsgate session issue`), and send it as `Authorization: Bearer GWS_…`.",
            reason: "session",
            cause: cause.to_owned(),
        }
    }

    pub(super) fn invalid_mcp(status: StatusCode) -> Self {
        let message = "not a valid MCP request";
        Self {
            status,
            header: None,
            message,
            reason: "protocol",
            cause: message.to_owned(),
        }
    }
}
