//! OpenTelemetry spans, sent over OTLP/HTTP. They have the log's fields and no others.

use std::{collections::HashMap, thread, time::Duration};

use opentelemetry::{
    propagation::TextMapPropagator,
    trace::{TraceContextExt, TracerProvider},
};
use opentelemetry_otlp::{SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::{Resource, propagation::TraceContextPropagator, trace::SdkTracerProvider};
use opsgate_domain::{backend::BaseUrl, call::SPANS};
use reqwest::header::{HeaderMap, HeaderValue};
use tracing::{Span, Subscriber, field::Empty, info_span};
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::{Layer, registry::LookupSpan};

pub(crate) const TRACEPARENT: &str = "traceparent";
const ROUTE: &str = "/v1/traces";
const EXPORT_TIMEOUT: Duration = Duration::from_secs(5);

/// A thread of its own sends the spans, and drops them while the collector is away. Dropping this sends the last ones.
pub struct Traces(SdkTracerProvider);

impl Traces {
    pub fn start(collector: &BaseUrl) -> Result<Self, String> {
        // This client cannot be made on a thread of the runtime.
        let build = || {
            reqwest::blocking::Client::builder()
                .no_proxy()
                .timeout(EXPORT_TIMEOUT)
                .build()
                .ok()
        };
        let client = thread::spawn(build)
            .join()
            .ok()
            .flatten()
            .ok_or("no HTTP client can be made")?;
        let endpoint = [collector.to_string().trim_end_matches(ROUTE), ROUTE].concat();
        let exporter = SpanExporter::builder()
            .with_http()
            .with_http_client(client)
            .with_endpoint(endpoint)
            .build();
        let provider = SdkTracerProvider::builder()
            .with_resource(Resource::builder().with_service_name("opsgate").build())
            .with_batch_exporter(exporter.map_err(|error| error.to_string())?);
        Ok(Self(provider.build()))
    }

    pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(&self) -> impl Layer<S> + use<S> {
        let layer = tracing_opentelemetry::layer().with_tracer(self.0.tracer("opsgate"));
        layer
            .with_location(false)
            .with_threads(false)
            .with_target(false)
            .with_tracked_inactivity(false)
    }
}

impl Drop for Traces {
    fn drop(&mut self) {
        self.0.shutdown_with_timeout(Duration::from_secs(1)).ok();
    }
}

/// The call's log line fills it in. A caller must not choose our trace or its sampling, so its own is only a link.
pub(crate) fn call_span<'a>(traceparent: impl FnOnce() -> Option<&'a str>) -> Span {
    let span = info_span!(target: SPANS, parent: None, "call", otel.kind = "server", otel.status_code = Empty, request_id = Empty, tool = Empty, subject = Empty, outcome = Empty);
    if !span.is_disabled()
        && let Some(traceparent) = traceparent()
    {
        let carrier = HashMap::from([(TRACEPARENT.to_owned(), traceparent.to_owned())]);
        let theirs = TraceContextPropagator::new().extract_with_context(&opentelemetry::Context::new(), &carrier);
        span.add_link(theirs.span().span_context().clone());
    }
    span
}

/// For a request to a store or a back end. Outside a call there is none.
pub(crate) fn request_span(name: &str) -> Span {
    if !tracing::span_enabled!(target: SPANS, tracing::Level::INFO) || Span::current().is_none() {
        return Span::none();
    }
    info_span!(target: SPANS, "request", otel.name = name, otel.kind = "client")
}

pub(crate) fn pass_on(span: &Span, headers: &mut HeaderMap) {
    if !span.is_disabled() {
        let mut carrier = HashMap::new();
        TraceContextPropagator::new().inject_context(&span.context(), &mut carrier);
        if let Some(value) = carrier
            .get(TRACEPARENT)
            .and_then(|value| HeaderValue::from_str(value).ok())
        {
            headers.insert(TRACEPARENT, value);
        }
    }
}
