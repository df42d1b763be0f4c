//! The HTTP client of one connector: bounded, and without redirects, retries or ambient proxies.

mod exchange;
mod held;
mod places;

use std::{
    num::NonZeroU16,
    sync::OnceLock,
    time::{Duration, Instant},
};

pub(crate) use exchange::{HttpReply, REQUEST_ID, RequestBody, json_request, request, secret_header};
use exchange::{exchange, upstream_error};
pub(crate) use held::HeldRequest;
use opsgate_domain::backend::UpstreamError;
use places::Places;
use reqwest::{Client, ClientBuilder, Proxy, Request};
use rustls::ClientConfig;
use rustls_platform_verifier::ConfigVerifierExt;
use tokio::time::timeout_at;
use url::Url;

use crate::telemetry::Telemetry;

pub const DEFAULT_MAX_IN_FLIGHT: NonZeroU16 = NonZeroU16::new(64).unwrap();

/// Below the 5 s after which common servers close an idle connection, perhaps under our request.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);

#[derive(Clone)]
pub struct UpstreamSettings {
    pub proxy: Option<Url>,
    pub max_in_flight: NonZeroU16,
    pub timeout: Duration,
}

/// Its parts are made on first use: loading the root certificates takes longer than the whole start.
pub struct Upstream {
    settings: UpstreamSettings,
    places: Places,
    tls_config: OnceLock<Result<ClientConfig, rustls::Error>>,
    plain_client: OnceLock<Result<Client, UpstreamError>>,
    tls_client: OnceLock<Result<Client, UpstreamError>>,
}

impl Upstream {
    pub fn new(connector: &str, settings: UpstreamSettings, telemetry: &Telemetry) -> Self {
        Self {
            places: Places::new(settings.max_in_flight, telemetry.backend(connector)),
            settings,
            tls_config: OnceLock::new(),
            plain_client: OnceLock::new(),
            tls_client: OnceLock::new(),
        }
    }

    /// Sends a request on a pooled connection.
    pub(crate) async fn send(&self, request: Request, deadline: Instant) -> Result<HttpReply, UpstreamError> {
        let client = self.pooled_client(request.url())?;
        let _place = self.places.take(deadline).await?;
        timeout_at(deadline.into(), exchange(client, request))
            .await
            .or(Err(UpstreamError::TimedOut))?
    }

    /// Waits for a place and makes a new connection, but holds the request back. Because the connection is new, a
    /// lost one is never one that was dead before the request.
    pub(crate) async fn connect(&self, request: Request, ready_by: Instant) -> Result<HeldRequest, UpstreamError> {
        let builder = self.client_builder(self.uses_tls(request.url()))?;
        let place = self.places.take(ready_by).await?;
        let connected_by = ready_by.min(Instant::now() + self.connect_timeout());
        HeldRequest::connect(builder, request, place, connected_by).await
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
        match self.tls_config.get_or_init(ClientConfig::with_platform_verifier) {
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
