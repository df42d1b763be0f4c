//! Stateless MCP over Streamable HTTP: any instance serves any request.

mod endpoint;
mod hosts;
mod listener;
mod refusal;
mod splice;

use std::sync::Arc;

use axum::{
    Router,
    extract::{Request, State},
    http::{StatusCode, header::CONTENT_TYPE},
    response::IntoResponse,
    routing::{get, post},
};
use endpoint::Endpoint;
pub use hosts::{AcceptedHosts, Origin};
use opsgate_application::{Gateway, access::Sessions};
use prometheus_client::encoding::prometheus_text;
use tokio::net::TcpListener;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::telemetry::Telemetry;

pub struct HttpServer {
    pub gateway: Arc<Gateway>,
    pub sessions: Sessions,
    pub hosts: AcceptedHosts,
    pub telemetry: Arc<Telemetry>,
}

impl HttpServer {
    /// Serves until `stop` fires, and then until the calls in flight are done.
    pub async fn serve(self, listener: TcpListener, stop: &CancellationToken) {
        let calls = TaskTracker::new();
        let mcp = post(async |State(endpoint): State<Arc<Endpoint>>, request: Request| endpoint.answer(request).await);
        let ready = async |State(endpoint): State<Arc<Endpoint>>| match endpoint.server.sessions.store.ping().await {
            Ok(()) => (StatusCode::OK, "ready\n"),
            Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "the session store cannot be reached\n"),
        };
        let router = Router::new()
            .route("/mcp", mcp.clone())
            .route("/mcp/", mcp)
            .route("/healthz", get(async || "ok\n"))
            .route("/readyz", get(ready))
            .with_state(Arc::new(Endpoint::new(self, calls.clone())));
        listener::serve(listener, router, &calls, stop).await;
    }
}

/// Serves `/metrics` until `stop` fires.
pub async fn serve_metrics(telemetry: Arc<Telemetry>, listener: TcpListener, stop: &CancellationToken) {
    let metrics = async move || match telemetry.exposition() {
        Ok(text) => ([(CONTENT_TYPE, prometheus_text::CONTENT_TYPE)], text).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    };
    listener::serve(
        listener,
        Router::new().route("/metrics", get(metrics)),
        &TaskTracker::new(),
        stop,
    )
    .await;
}
