//! The identity of one call, and the record that it leaves.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{access::Caller, digest::random_hex};

/// The way by which a call came in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Transport {
    Stdio,
    Http,
    Cli,
}

impl Transport {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Stdio => "stdio",
            Self::Http => "http",
            Self::Cli => "cli",
        }
    }
}

/// Made by the gateway and never taken from a caller, so it is safe in headers and logs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RequestId(String);

impl RequestId {
    pub fn new(transport: Transport) -> Self {
        Self(["rq", transport.as_str(), &random_hex::<12>()].join("_"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// What the log and the metrics learn of a call or a failed listing.
pub struct CallRecord<'a> {
    pub request_id: &'a RequestId,
    pub caller: &'a Caller,
    /// A name from the catalogue, never the caller's own spelling.
    pub tool: &'a str,
    /// `ok`, `CONFIRMATION_ASKED` or an [`ErrorCode`](crate::code::ErrorCode).
    pub outcome: &'static str,
    pub duration: Duration,
    /// The private cause of a failure.
    pub cause: Option<&'a str>,
}

/// Takes exactly one record per call. An adapter adds nothing that a caller chose.
pub trait CallLog: Send + Sync {
    fn record(&self, record: &CallRecord<'_>);
}

/// The `tracing` target of all spans, which is off unless traces are exported.
pub const SPANS: &str = "spans";
