//! MCP over stdio and HTTP. rmcp owns the protocol; the transports only establish the caller.

mod elicitation;
mod handler;
pub mod http;
pub mod stdio;

use std::sync::OnceLock;

pub use handler::tool_of;
use opsgate_domain::access::Caller;
use tokio_util::{sync::CancellationToken, task::task_tracker::TaskTrackerToken};

/// The largest MCP request.
const MAX_REQUEST_BYTES: usize = 1024 * 1024;

/// What a transport attaches to each request for the handler.
struct Scope {
    caller: Caller,
    channel: Channel,
    /// Holds the process open until the request is done, even after its client has left.
    _in_flight: TaskTrackerToken,
}

enum Channel {
    Stdio {
        /// Fires when no answer to a question can come any more.
        input_ended: CancellationToken,
    },
    Http {
        /// The result's `structuredContent`, which goes into the body as text.
        structured: OnceLock<String>,
    },
}
