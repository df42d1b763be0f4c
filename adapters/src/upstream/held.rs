//! A request that has its connection, and of which no byte has left.

use std::{pin::Pin, sync::Arc, time::Instant};

use opsgate_domain::backend::UpstreamError;
use reqwest::{ClientBuilder, Request};
use tokio::{
    sync::Notify,
    time::{sleep_until, timeout_at},
};
use tower::{BoxError, util::AndThenLayer};
use tracing::Span;

use super::{HttpReply, places::Place, reply, upstream_error};

type Exchange = Pin<Box<dyn Future<Output = Result<HttpReply, UpstreamError>> + Send>>;

/// Dropping it closes the connection unused.
pub(crate) struct HeldRequest {
    exchange: Exchange,
    gate: Arc<Gate>,
    _place: Place,
}

/// Stands between a finished connection, TLS included, and the HTTP client that would write to it.
#[derive(Default)]
struct Gate {
    reached: Notify,
    opened: Notify,
}

impl HeldRequest {
    /// The client serves this one request, because the gate is part of its connector.
    pub(super) async fn connect(
        builder: ClientBuilder,
        (request, span): (Request, Span),
        place: Place,
        connected_by: Instant,
    ) -> Result<Self, UpstreamError> {
        let gate = Arc::new(Gate::default());
        let connectors_gate = gate.clone();
        let wait_at_gate = AndThenLayer::new(move |connection| async move {
            connectors_gate.reached.notify_one();
            connectors_gate.opened.notified().await;
            Ok::<_, BoxError>(connection)
        });
        let client = builder
            .connector_layer(wait_at_gate)
            .pool_max_idle_per_host(0)
            .build()
            .map_err(upstream_error)?;
        let mut exchange: Exchange = Box::pin(async move {
            let _until_it_is_answered = span;
            reply::read(client.execute(request).await.map_err(upstream_error)?, None).await
        });

        tokio::select! {
            Err(error) = &mut exchange => Err(error),
            () = gate.reached.notified() => Ok(Self { exchange, gate, _place: place }),
            () = sleep_until(connected_by.into()) => Err(UpstreamError::NotConnected("timed out".to_owned())),
        }
    }

    pub(crate) async fn send(self, deadline: Instant) -> Result<HttpReply, UpstreamError> {
        self.gate.opened.notify_one();
        timeout_at(deadline.into(), self.exchange)
            .await
            .or(Err(UpstreamError::TimedOut))?
    }
}
