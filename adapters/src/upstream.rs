//! The HTTP client of one connector: bounded, and without redirects, retries or ambient proxies.

use std::{
    error::Error,
    io,
    num::NonZeroU16,
    sync::OnceLock,
    time::{Duration, Instant},
};

use opsgate_domain::backend::{CallContext, MAX_REPLY_BYTES, MAX_WAITING, UpstreamError};
use reqwest::{
    Client, Method, Proxy, Request,
    header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, USER_AGENT},
};
use serde::Serialize;
use tokio::{sync::Semaphore, time::timeout_at};
use url::Url;

use crate::telemetry::{BackendMeters, Telemetry};

pub const DEFAULT_MAX_IN_FLIGHT: NonZeroU16 = NonZeroU16::new(64).unwrap();

pub(crate) const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
/// Below the 5 s after which common servers close an idle connection, perhaps under our request.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);

#[derive(Clone)]
pub struct UpstreamSettings {
    pub proxy: Option<Url>,
    pub max_in_flight: NonZeroU16,
    pub timeout: Duration,
}

pub struct Upstream {
    settings: UpstreamSettings,
    /// Places to be in flight or to wait.
    admitted: Semaphore,
    in_flight: Semaphore,
    meters: BackendMeters,
    pooled: Clients,
    fresh: Clients,
}

/// Built on first use: loading the root certificates takes longer than the whole start.
#[derive(Default)]
struct Clients {
    plain: OnceLock<Result<Client, UpstreamError>>,
    tls: OnceLock<Result<Client, UpstreamError>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Connection {
    Pooled,
    /// So that a lost connection is never one that was dead before the request.
    Fresh,
}

pub(crate) struct HttpReply {
    pub status: u16,
    /// Without a byte-order mark.
    pub text: String,
    /// If not, the text is garbled, and good only for an error message.
    pub is_utf8: bool,
}

impl Upstream {
    pub fn new(connector: &'static str, settings: UpstreamSettings, telemetry: &Telemetry) -> Self {
        let places = usize::from(settings.max_in_flight.get());
        Self {
            settings,
            admitted: Semaphore::new(places + MAX_WAITING),
            in_flight: Semaphore::new(places),
            meters: telemetry.backend(connector),
            pooled: Clients::default(),
            fresh: Clients::default(),
        }
    }

    pub(crate) async fn post(
        &self,
        context: &CallContext,
        url: Url,
        headers: HeaderMap,
        body: &(impl Serialize + Sync),
        connection: Connection,
    ) -> Result<HttpReply, UpstreamError> {
        let client = self.client(&url, connection)?;
        let request = json_request(context, url, headers, body)
            .map_err(|_| UpstreamError::NotConnected("the request cannot be built".into()))?;
        let deadline = context.deadline.into();
        let _admitted = self.admitted.try_acquire().map_err(|_| UpstreamError::Overloaded)?;
        let _place = match timeout_at(deadline, self.in_flight.acquire()).await {
            Ok(place) if Instant::now() < context.deadline => place,
            _ => return Err(UpstreamError::TimedOutWaiting),
        };
        let _flight = Flight::start(&self.meters);
        timeout_at(deadline, exchange(client, request))
            .await
            .map_err(|_| UpstreamError::TimedOut)?
    }

    fn client(&self, url: &Url, connection: Connection) -> Result<&Client, UpstreamError> {
        let clients = if connection == Connection::Fresh {
            &self.fresh
        } else {
            &self.pooled
        };
        let is_https = |url: &Url| url.scheme() == "https";
        let uses_tls = is_https(url) || self.settings.proxy.as_ref().is_some_and(is_https);
        let slot = if uses_tls { &clients.tls } else { &clients.plain };
        let built = slot.get_or_init(|| self.build(uses_tls, connection).map_err(upstream_error));
        built.as_ref().map_err(UpstreamError::clone)
    }

    fn build(&self, uses_tls: bool, connection: Connection) -> reqwest::Result<Client> {
        let mut builder = Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            // Ends before the call does, so that a failure to connect is known as such.
            .connect_timeout(self.settings.timeout / 2)
            .pool_idle_timeout(IDLE_TIMEOUT)
            .pool_max_idle_per_host(if connection == Connection::Fresh { 0 } else { usize::MAX });
        if !uses_tls {
            builder = builder.tls_certs_only([]);
        }
        if let Some(proxy) = &self.settings.proxy {
            builder = builder.proxy(Proxy::all(proxy.clone())?);
        }
        builder.build()
    }
}

/// A header that holds a token, which is always printable ASCII.
pub(crate) fn secret_header(name: HeaderName, value: &str) -> HeaderMap {
    let mut headers = HeaderMap::with_capacity(8);
    if let Ok(mut value) = HeaderValue::from_str(value) {
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    headers
}

fn json_request(
    context: &CallContext,
    url: Url,
    mut headers: HeaderMap,
    body: &impl Serialize,
) -> Result<Request, Box<dyn Error>> {
    const JSON: HeaderValue = HeaderValue::from_static("application/json");
    headers.insert(CONTENT_TYPE, JSON);
    headers.insert(ACCEPT, JSON);
    headers.insert(
        USER_AGENT,
        HeaderValue::from_static(concat!("opsgate/", env!("CARGO_PKG_VERSION"))),
    );
    headers.insert(REQUEST_ID, context.request_id.as_str().try_into()?);
    let mut request = Request::new(Method::POST, url);
    *request.headers_mut() = headers;
    *request.body_mut() = Some(serde_json::to_vec(body)?.into());
    Ok(request)
}

async fn exchange(client: &Client, request: Request) -> Result<HttpReply, UpstreamError> {
    let mut response = client.execute(request).await.map_err(upstream_error)?;
    let announced = response.content_length().unwrap_or(0);
    if announced > MAX_REPLY_BYTES as u64 {
        return Err(UpstreamError::TooLarge);
    }
    let mut bytes = Vec::with_capacity(announced as usize);
    while let Some(chunk) = response.chunk().await.map_err(upstream_error)? {
        if bytes.len() + chunk.len() > MAX_REPLY_BYTES {
            return Err(UpstreamError::TooLarge);
        }
        bytes.extend_from_slice(&chunk);
    }
    let (text, is_utf8) = match simdutf8::basic::from_utf8(&bytes) {
        // PHP sends one mark for each included file that was saved with one.
        Ok(text) => (text.trim_start_matches('\u{feff}').to_owned(), true),
        Err(_) => (String::from_utf8_lossy(&bytes).into_owned(), false),
    };
    Ok(HttpReply {
        status: response.status().as_u16(),
        text,
        is_utf8,
    })
}

/// Keeps only the innermost cause: reqwest's own text holds the URL.
fn upstream_error(error: reqwest::Error) -> UpstreamError {
    let never_left = error.is_connect() || error.is_builder();
    let error = error.without_url();
    let cause = innermost_cause(&error);
    if !never_left {
        return UpstreamError::ConnectionLost(cause.to_string());
    }
    match cause.downcast_ref() {
        Some(rustls::Error::InvalidCertificate(_)) => UpstreamError::Untrusted(cause.to_string()),
        Some(rustls::Error::InvalidMessage(_)) => UpstreamError::NotTls,
        _ => UpstreamError::NotConnected(cause.to_string()),
    }
}

fn innermost_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    // The `source` of an I/O error skips the error that it wraps.
    if let Some(wrapped) = error.downcast_ref().and_then(io::Error::get_ref) {
        return innermost_cause(wrapped);
    }
    error.source().map_or(error, innermost_cause)
}

/// Meters a request even if it is cancelled.
struct Flight<'a> {
    meters: &'a BackendMeters,
    started: Instant,
}

impl<'a> Flight<'a> {
    fn start(meters: &'a BackendMeters) -> Self {
        meters.in_flight.inc();
        Self {
            meters,
            started: Instant::now(),
        }
    }
}

impl Drop for Flight<'_> {
    fn drop(&mut self) {
        self.meters.in_flight.dec();
        self.meters.seconds.observe(self.started.elapsed().as_secs_f64());
    }
}
