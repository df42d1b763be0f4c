//! The log on standard error.

mod writer;

use std::io::{self, IsTerminal};

use tracing_subscriber::{filter::Targets, fmt, prelude::*};
pub(crate) use writer::Flusher;

use crate::config::{LogFormat, LogSection};

/// The lines so far are written out when the result is dropped.
pub(crate) fn start(log: &LogSection) -> Flusher {
    // Libraries stay silent at every level: rmcp, hyper and sqlx log payloads, headers and values.
    let ours = Targets::new().with_target("opsgate", log.level);
    let (queue, flusher) = writer::start();
    let layer = fmt::layer().with_writer(queue).with_target(false);
    let is_text = match log.format {
        LogFormat::Auto => io::stderr().is_terminal(),
        LogFormat::Text => true,
        LogFormat::Json => false,
    };
    let layer = if is_text {
        layer.boxed()
    } else {
        layer
            .json()
            .flatten_event(true)
            .with_current_span(false)
            .with_span_list(false)
            .boxed()
    };
    tracing_subscriber::registry().with(ours).with(layer).init();

    // A panic's message may quote the data that caused it.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(location = panic.location().map(ToString::to_string), "panic")
    }));
    flusher
}
