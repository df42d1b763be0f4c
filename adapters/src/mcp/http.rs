//! Stateless MCP over Streamable HTTP, for requests that have passed the server's checks.

use std::sync::{Arc, OnceLock};

use axum::{
    Extension,
    body::{Body, Bytes},
    extract::{Request, State},
    http::{
        HeaderValue, StatusCode,
        header::{ACCEPT, CONTENT_TYPE},
    },
    response::{IntoResponse, Response},
};
use http_body_util::BodyExt;
use opsgate_application::Gateway;
use opsgate_domain::access::Caller;
use rmcp::{
    ErrorData,
    model::ClientJsonRpcMessage,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
    },
};
use serde_json::json;
use tokio_util::task::TaskTracker;

use super::{
    Channel, Scope,
    handler::Handler,
    splice,
    unreadable::{self, Outline},
};
use crate::fairness::Tab;

/// Without the charset, some clients read Chinese as Latin-1.
pub(crate) const JSON: HeaderValue = HeaderValue::from_static("application/json; charset=utf-8");

pub(crate) struct Endpoint {
    rmcp: StreamableHttpService<Handler, NeverSessionManager>,
    in_flight: TaskTracker,
}

/// A request's whole body, for which there is room.
#[derive(Clone)]
pub(crate) struct Received {
    pub body: Bytes,
    pub tab: Arc<Tab>,
}

/// A result counts until its client has taken it.
struct Unsent {
    bytes: Bytes,
    _tab: Arc<Tab>,
}

impl Endpoint {
    pub(crate) fn new(gateway: Arc<Gateway>, in_flight: TaskTracker) -> Self {
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            // The host layer has checked both, before the session store was asked.
            .disable_allowed_hosts()
            .disable_allowed_origins();
        let new_handler = move || Ok(Handler(gateway.clone()));
        Self {
            rmcp: StreamableHttpService::new(new_handler, Arc::default(), config),
            in_flight,
        }
    }

    async fn answer(&self, caller: Arc<Caller>, Received { body, tab }: &Received, mut request: Request) -> Response {
        if let Err(error) = unreadable::check_size(body) {
            return refusal(StatusCode::PAYLOAD_TOO_LARGE, body, error);
        }
        let channel = Channel::Http {
            structured: OnceLock::new(),
        };
        let scope = Arc::new(Scope {
            caller,
            tab: tab.clone(),
            channel,
            _in_flight: Some(self.in_flight.token()),
        });
        request.extensions_mut().insert(scope.clone());
        // Replies are always JSON, but rmcp insists that a client accept event streams too.
        request
            .headers_mut()
            .insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));

        let (mut parts, reply) = self
            .rmcp
            .handle(request.map(|_| Body::from(body.clone())))
            .await
            .into_parts();
        let is_json = parts
            .headers
            .get(CONTENT_TYPE)
            .is_some_and(|media_type| media_type == "application/json");
        if !is_json && !parts.status.is_client_error() {
            return Response::from_parts(parts, Body::new(reply));
        }
        let Ok(mut bytes) = reply.collect().await.map(|collected| collected.to_bytes());
        if parts.status.is_client_error() {
            // rmcp gives no id for a message that it cannot read, and words some faults of the headers as plain text.
            if serde_json::from_slice::<ClientJsonRpcMessage>(body).is_err() {
                return refusal(parts.status, body, unreadable::error_for(body));
            } else if !is_json {
                return refusal(
                    parts.status,
                    body,
                    ErrorData::invalid_request(String::from_utf8_lossy(&bytes).into_owned(), None),
                );
            }
        }
        if let Channel::Http { structured } = &scope.channel
            && let Some(json) = structured.get()
        {
            match splice::with_structured_content(&bytes, json) {
                Some(spliced) => bytes = spliced.into(),
                None => return StatusCode::INTERNAL_SERVER_ERROR.into_response(),
            }
        }
        parts.headers.insert(CONTENT_TYPE, JSON);
        Response::from_parts(
            parts,
            Body::from(Bytes::from_owner(Unsent {
                bytes,
                _tab: tab.clone(),
            })),
        )
    }
}

pub(crate) async fn answer(
    State(endpoint): State<Arc<Endpoint>>,
    Extension(caller): Extension<Arc<Caller>>,
    Extension(received): Extension<Received>,
    request: Request,
) -> Response {
    received
        .tab
        .run(Box::pin(endpoint.answer(caller, &received, request)))
        .await
}

fn refusal(status: StatusCode, body: &[u8], error: ErrorData) -> Response {
    (
        status,
        [(CONTENT_TYPE, JSON)],
        json!(Outline::of(body).answer(error)).to_string(),
    )
        .into_response()
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
