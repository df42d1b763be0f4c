//! The HTTP client of one connector: bounded, and without redirects or ambient proxies.

mod exchange;
mod held;
mod places;
mod reply;
mod trip;
mod trust;

use std::{
    num::NonZeroU16,
    sync::OnceLock,
    time::{Duration, Instant},
};

use exchange::upstream_error;
pub(crate) use exchange::{REQUEST_ID, RequestBody, json_request, request, secret_header};
pub(crate) use held::HeldRequest;
use opsgate_domain::backend::UpstreamError;
use places::Places;
pub(crate) use reply::HttpReply;
use reqwest::{Client, ClientBuilder, Proxy, Request, Response};
use rustls::ClientConfig;
use tokio::time::timeout_at;
use tracing::Span;
pub(crate) use trip::{Errand, Trip};
pub use trust::TrustedCertificates;
use url::Url;

use crate::telemetry::{self, Telemetry};

pub const DEFAULT_MAX_IN_FLIGHT: NonZeroU16 = NonZeroU16::new(64).unwrap();

/// Below the 5 s after which common servers close an idle connection, perhaps under our request.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);

#[derive(Clone)]
pub struct UpstreamSettings {
    pub proxy: Option<Url>,
    pub trusted_certificates: TrustedCertificates,
    pub max_in_flight: NonZeroU16,
    pub timeout: Duration,
}

/// Its parts are made on first use: loading the root certificates takes longer than the whole start.
pub struct Upstream {
    connector: String,
    settings: UpstreamSettings,
    places: Places,
    tls_config: OnceLock<Result<ClientConfig, rustls::Error>>,
    plain_client: OnceLock<Result<Client, UpstreamError>>,
    tls_client: OnceLock<Result<Client, UpstreamError>>,
}

impl Upstream {
    pub fn new(connector: &str, settings: UpstreamSettings, telemetry: &Telemetry) -> Self {
        Self {
            connector: connector.to_owned(),
            places: Places::new(settings.max_in_flight, telemetry.backend(connector)),
            settings,
            tls_config: OnceLock::new(),
            plain_client: OnceLock::new(),
            tls_client: OnceLock::new(),
        }
    }

    /// Sends a request on a pooled connection.
    pub(crate) async fn send(&self, request: Request, trip: Trip<'_>) -> Result<HttpReply, UpstreamError> {
        let client = self.pooled_client(request.url())?;
        let _place = self.places.take(trip).await?;
        let (request, _span) = self.traced(request);
        // A little earlier, so that a lack of room is not taken for a slow back end.
        let room_by = trip.deadline - self.settings.timeout / 50;
        let exchange = async {
            let copy = if trip.errand == Errand::Read {
                request.try_clone()
            } else {
                None
            };
            let response = match (client.execute(request).await.map_err(upstream_error), copy) {
                // The server may have closed a pooled connection just as the request left.
                (Err(UpstreamError::ConnectionLost(_)), Some(copy)) => Box::pin(self.on_a_new_connection(copy)).await?,
                (response, _) => response?,
            };
            reply::read(response, Some(room_by)).await
        };
        timeout_at(trip.deadline.into(), exchange)
            .await
            .or(Err(UpstreamError::TimedOut))?
    }

    async fn on_a_new_connection(&self, request: Request) -> Result<Response, UpstreamError> {
        let builder = self.client_builder(self.uses_tls(request.url()))?;
        let client = builder.pool_max_idle_per_host(0).build().map_err(upstream_error)?;
        client.execute(request).await.map_err(upstream_error)
    }

    /// The span lasts until it is dropped.
    fn traced(&self, mut request: Request) -> (Request, Span) {
        let span = telemetry::request_span(&self.connector);
        telemetry::pass_on(&span, request.headers_mut());
        (request, span)
    }

    /// Waits for a place and makes a new connection, but holds the request back. Because the connection is new, a
    /// lost one is never one that was dead before the request.
    pub(crate) async fn connect(&self, request: Request, trip: Trip<'_>) -> Result<HeldRequest, UpstreamError> {
        let builder = self.client_builder(self.uses_tls(request.url()))?;
        let place = self.places.take(trip).await?;
        let connected_by = trip.deadline.min(Instant::now() + self.connect_timeout());
        HeldRequest::connect(builder, self.traced(request), place, connected_by).await
    }

    fn pooled_client(&self, url: &Url) -> Result<&Client, UpstreamError> {
        let uses_tls = self.uses_tls(url);
        let build = || {
            let builder = self.client_builder(uses_tls)?.connect_timeout(self.connect_timeout());
            builder.pool_idle_timeout(IDLE_TIMEOUT).build().map_err(upstream_error)
        };
        let slot = if uses_tls { &self.tls_client } else { &self.plain_client };
        slot.get_or_init(build).as_ref().map_err(UpstreamError::clone)
    }

    fn client_builder(&self, uses_tls: bool) -> Result<ClientBuilder, UpstreamError> {
        let mut builder = Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never());
        if let Some(proxy) = &self.settings.proxy {
            builder = builder.proxy(Proxy::all(proxy.clone()).map_err(upstream_error)?);
        }
        if !uses_tls {
            return Ok(builder.tls_certs_only([]));
        }
        match self
            .tls_config
            .get_or_init(|| self.settings.trusted_certificates.tls_config())
        {
            Ok(config) => Ok(builder.tls_backend_preconfigured(config.clone())),
            Err(error) => Err(UpstreamError::Untrusted(error.to_string())),
        }
    }

    fn uses_tls(&self, url: &Url) -> bool {
        let is_https = |url: &Url| url.scheme() == "https";
        is_https(url) || self.settings.proxy.as_ref().is_some_and(is_https)
    }

    /// Less than the whole time, so that a failure to connect is usually known as such.
    fn connect_timeout(&self) -> Duration {
        self.settings.timeout / 2
    }
}
