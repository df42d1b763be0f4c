//! Gives each request that reached no tool its log line, its metric and its JSON-RPC error.

use std::{sync::Arc, time::Instant};

use axum::{
    extract::{Request, State},
    http::{
        HeaderMap, HeaderValue,
        header::{AUTHORIZATION, CONTENT_TYPE, HOST},
    },
    middleware::Next,
    response::{IntoResponse, Response},
};
use opsgate_domain::{
    call::{RequestId, Transport},
    code::ErrorCode,
    digest::Digest,
};
use rmcp::model::ErrorCode as RpcCode;
use serde_json::json;

use super::session;
use crate::{
    mcp::http::JSON,
    telemetry::Telemetry,
    upstream::REQUEST_ID,
    web::{
        Site,
        refusal::{Explained, Refusal},
    },
};

pub(in crate::web) async fn refusals(
    State((telemetry, site)): State<(Arc<Telemetry>, Option<Arc<Site>>)>,
    request: Request,
    next: Next,
) -> Response {
    let sender = Sender::of(request.headers());
    let mut response = next.run(request).await;

    if let Some(refusal) = response.extensions_mut().remove::<Refusal>() {
        let address = site.and_then(|site| site.address(sender.host.as_ref()));
        let explained = refusal.explain(address.as_deref());
        let request_id = sender.record(&explained, &telemetry);
        return json_rpc_error(&explained, &request_id);
    }
    // rmcp has worded this one itself.
    if response.status().is_client_error() {
        sender.record(&Explained::invalid_mcp(response.status()), &telemetry);
    }
    response
}

/// What is known of a request before its caller is.
struct Sender {
    started: Instant,
    /// Only these, and not yet hashed, because most requests are not refused.
    host: Option<HeaderValue>,
    authorization: Option<HeaderValue>,
    request_id: Option<HeaderValue>,
}

impl Sender {
    fn of(headers: &HeaderMap) -> Self {
        Self {
            started: Instant::now(),
            host: headers.get(HOST).cloned(),
            authorization: headers.get(AUTHORIZATION).cloned(),
            request_id: headers.get(REQUEST_ID).cloned(),
        }
    }

    fn record(&self, explained: &Explained, telemetry: &Telemetry) -> RequestId {
        let request_id = RequestId::new(Transport::Http);
        let session = self.authorization.as_ref().and_then(session::bearer);
        let client_request = self.request_id.as_ref().map(Digest::of);
        telemetry.count_refusal(explained.reason);
        tracing::warn!(
            request_id = request_id.as_str(),
            transport = Transport::Http.as_str(),
            session = session.as_ref().map(|id| id.digest().short()),
            client_request = client_request.as_ref().map(Digest::short),
            outcome = explained.reason,
            status = explained.status.as_u16(),
            duration_ms = self.started.elapsed().as_micros() as f64 / 1000.0,
            cause = explained.cause,
            "refused"
        );
        request_id
    }
}

fn json_rpc_error(explained: &Explained, request_id: &RequestId) -> Response {
    let (code, data) = if explained.status.is_server_error() {
        (
            RpcCode::INTERNAL_ERROR,
            json!({"request_id": request_id.as_str(), "code": ErrorCode::Unavailable.as_str()}),
        )
    } else {
        (RpcCode::INVALID_REQUEST, json!({"request_id": request_id.as_str()}))
    };
    // The body has not been read, so there is no id. MCP allows no null in its place.
    let body =
        json!({"jsonrpc": "2.0", "error": {"code": code, "message": explained.message, "data": data}}).to_string();
    let mut response = (explained.status, [(CONTENT_TYPE, JSON)], body).into_response();
    if let Some((name, value)) = &explained.header {
        response
            .headers_mut()
            .extend(HeaderValue::from_str(value).map(|value| (name.clone(), value)));
    }
    response
}
