//! Stateless MCP over Streamable HTTP, for requests that have passed the server's checks.

use std::sync::{Arc, OnceLock};

use axum::{
    Extension,
    body::Body,
    extract::{Request, State},
    http::{HeaderValue, header::ACCEPT},
    response::Response,
};
use opsgate_application::Gateway;
use opsgate_domain::access::Caller;
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};
use tokio_util::task::TaskTracker;

use super::{Channel, Scope, handler::Handler, splice};

pub(crate) struct Endpoint {
    rmcp: StreamableHttpService<Handler, NeverSessionManager>,
    in_flight: TaskTracker,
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
}

pub(crate) async fn answer(
    State(endpoint): State<Arc<Endpoint>>,
    Extension(caller): Extension<Arc<Caller>>,
    mut request: Request,
) -> Response {
    let scope = Arc::new(Scope {
        caller,
        channel: Channel::Http {
            structured: OnceLock::new(),
        },
        _in_flight: Some(endpoint.in_flight.token()),
    });
    request.extensions_mut().insert(scope.clone());
    // Replies are always JSON, but rmcp insists that a client accept event streams too.
    request
        .headers_mut()
        .insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));

    let response = endpoint.rmcp.handle(request).await;
    match &scope.channel {
        Channel::Http { structured } if let Some(json) = structured.get() => {
            splice::with_structured_content(response, json).await
        }
        _ => response.map(Body::new),
    }
}
