//! The log line and the metrics of each call. No label takes a value that a caller chose.

mod traces;

use std::fmt;

use compact_str::CompactString;
use opsgate_domain::{
    call::{CallLog, CallRecord},
    digest::Digest,
};
use prometheus_client::{
    encoding::{EncodeLabelValue, LabelValueEncoder, prometheus_text},
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

pub use traces::Traces;
pub(crate) use traces::{TRACEPARENT, call_span, pass_on, request_span};

type Labels<const N: usize> = [(&'static str, Label); N];
type Timings = Family<Labels<1>, Histogram, fn() -> Histogram>;

/// A short name is held inline, so that looking up a metric allocates nothing.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Label(CompactString);

impl EncodeLabelValue for Label {
    fn encode(&self, encoder: &mut LabelValueEncoder<'_>) -> fmt::Result {
        self.0.as_str().encode(encoder)
    }
}

fn label(name: &'static str, value: &str) -> (&'static str, Label) {
    (name, Label(value.into()))
}

pub struct Telemetry {
    registry: Registry,
    calls: Family<Labels<2>, Counter>,
    call_seconds: Timings,
    backend_seconds: Timings,
    in_flight: Family<Labels<1>, Gauge>,
    refused: Family<Labels<1>, Counter>,
}

/// The metrics of one connector's requests.
pub(crate) struct BackendMeters {
    pub seconds: Histogram,
    pub in_flight: Gauge,
}

impl Default for Telemetry {
    fn default() -> Self {
        let timings = || Timings::new_with_constructor(|| Histogram::new(exponential_buckets(0.002, 2.5, 12)));
        let (calls, in_flight, refused) = (Family::default(), Family::default(), Family::default());
        let (call_seconds, backend_seconds) = (timings(), timings());
        let mut registry = Registry::with_prefix("opsgate");
        registry.register("calls", "Tool calls and failed listings, by outcome", calls.clone());
        registry.register(
            "call_seconds",
            "Time from the start of a call to its result",
            call_seconds.clone(),
        );
        registry.register(
            "backend_seconds",
            "Time of one request to a back end",
            backend_seconds.clone(),
        );
        registry.register("in_flight", "Requests that a back end is working on", in_flight.clone());
        registry.register(
            "refused_requests",
            "HTTP requests refused before any tool",
            refused.clone(),
        );
        Self {
            registry,
            calls,
            call_seconds,
            backend_seconds,
            in_flight,
            refused,
        }
    }
}

impl Telemetry {
    pub(crate) fn backend(&self, connector: &str) -> BackendMeters {
        let labels = [label("connector", connector)];
        let seconds = self.backend_seconds.get_or_create(&labels).clone();
        BackendMeters {
            seconds,
            in_flight: self.in_flight.get_or_create(&labels).clone(),
        }
    }

    pub(crate) fn count_refusal(&self, reason: &'static str) {
        self.refused.get_or_create(&[label("reason", reason)]).inc();
    }

    pub(crate) fn exposition(&self) -> Result<String, fmt::Error> {
        let mut text = String::new();
        prometheus_text::encode(&mut text, &self.registry).map(|()| text)
    }
}

impl CallLog for Telemetry {
    fn record(
        &self,
        &CallRecord {
            request_id,
            caller,
            tool,
            outcome,
            duration,
            cause,
        }: &CallRecord<'_>,
    ) {
        self.calls
            .get_or_create(&[label("tool", tool), label("outcome", outcome)])
            .inc();
        self.call_seconds
            .get_or_create(&[label("tool", tool)])
            .observe(duration.as_secs_f64());

        tracing::Span::current()
            .record("request_id", request_id.as_str())
            .record("tool", tool)
            .record("subject", caller.grants.subject.as_deref())
            .record("outcome", outcome)
            .record("otel.status_code", cause.map(|_| "error"));
        // tracing needs an event's level at compile time.
        macro_rules! line {
            ($level:ident) => {
                tracing::$level!(
                    request_id = request_id.as_str(),
                    transport = caller.transport.as_str(),
                    tool,
                    subject = caller.grants.subject.as_deref(),
                    session = caller.session_hash(),
                    client_request = caller.client_request.as_ref().map(Digest::short),
                    outcome,
                    duration_ms = duration.as_micros() as f64 / 1000.0,
                    cause,
                    "call"
                )
            };
        }
        if cause.is_some() { line!(warn) } else { line!(info) }
    }
}
