//! `/mcp`: Host and Origin → session → body → rmcp.

use std::sync::{Arc, OnceLock};

use axum::{
    body::{Body, Bytes},
    extract::Request,
    http::{
        HeaderMap, HeaderValue,
        header::{ACCEPT, AUTHORIZATION},
    },
    response::Response,
};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::Body as _;
use opsgate_domain::{access::SessionId, digest::Digest};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};
use tokio_util::task::TaskTracker;

use super::{
    HttpServer,
    listener::CLIENT_TIMEOUT,
    refusal::{Refusal, Trace},
    splice,
};
use crate::mcp::{Channel, MAX_REQUEST_BYTES, Scope, handler::Handler};

pub(super) struct Endpoint {
    pub server: HttpServer,
    rmcp: StreamableHttpService<Handler, NeverSessionManager>,
    calls: TaskTracker,
}

impl Endpoint {
    pub(super) fn new(server: HttpServer, calls: TaskTracker) -> Self {
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            // `AcceptedHosts` checks both, before the session store is asked.
            .disable_allowed_hosts()
            .disable_allowed_origins();
        let handler = Handler(server.gateway.clone());
        Self {
            server,
            rmcp: StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), config),
            calls,
        }
    }

    pub(super) async fn answer(&self, request: Request) -> Response {
        let session = bearer(request.headers());
        let client_request = request.headers().get("x-request-id").map(Digest::of);
        let trace = Trace::new(session.as_ref().map(SessionId::digest), client_request.as_ref());
        match self.admit(request, session.as_ref(), client_request.clone()).await {
            Ok(response) if response.status().is_client_error() => {
                trace.record(&Refusal::Protocol(response.status()), &self.server.telemetry);
                response
            }
            Ok(response) => response,
            Err(refusal) => refusal.response(&trace.record(&refusal, &self.server.telemetry)),
        }
    }

    async fn admit(
        &self,
        request: Request,
        session: Option<&SessionId>,
        client_request: Option<Digest>,
    ) -> Result<Response, Refusal> {
        let in_flight = self.calls.token();
        let (mut parts, body) = request.into_parts();
        self.server.hosts.check(&parts.headers)?;
        let mut caller = self
            .server
            .sessions
            .authenticate(session.ok_or(Refusal::NoSession)?)
            .await
            .map_err(Refusal::Session)?;
        caller.client_request = client_request;
        let body = read_body(body).await?;

        let scope = Arc::new(Scope {
            caller,
            channel: Channel::Http {
                structured: OnceLock::new(),
            },
            _in_flight: in_flight,
        });
        parts.extensions.insert(scope.clone());
        // Replies are always JSON, but rmcp insists that a client accept event streams too.
        parts
            .headers
            .insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        let response = Box::pin(self.rmcp.handle(Request::from_parts(parts, Full::new(body)))).await;
        Ok(match &scope.channel {
            Channel::Http { structured } if let Some(json) = structured.get() => {
                splice::with_structured_content(response, json).await
            }
            _ => response.map(Body::new),
        })
    }
}

fn bearer(headers: &HeaderMap) -> Option<SessionId> {
    let (scheme, value) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    SessionId::parse(value.trim()).filter(|_| scheme.eq_ignore_ascii_case("bearer"))
}

async fn read_body(body: Body) -> Result<Bytes, Refusal> {
    if body.size_hint().lower() > MAX_REQUEST_BYTES as u64 {
        return Err(Refusal::TooLarge);
    }
    match tokio::time::timeout(CLIENT_TIMEOUT, Limited::new(body, MAX_REQUEST_BYTES).collect()).await {
        Ok(Ok(collected)) => Ok(collected.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(Refusal::TooLarge),
        _ => Err(Refusal::IncompleteBody),
    }
}
