//! MCP over stdio and HTTP. rmcp owns the protocol; the transports only establish the caller.

mod elicitation;
mod handler;
pub(crate) mod http;
mod splice;
pub mod stdio;
mod unreadable;

use std::sync::{Arc, OnceLock};

pub use handler::mcp_tool;
use opsgate_domain::access::Caller;
use tokio_util::{sync::CancellationToken, task::task_tracker::TaskTrackerToken};

pub(crate) use unreadable::no_room;

use crate::fairness::Tab;

/// The largest MCP request.
pub(crate) const MAX_REQUEST_BYTES: usize = 1024 * 1024;

/// What a transport attaches to each request for the handler.
struct Scope {
    caller: Arc<Caller>,
    tab: Arc<Tab>,
    channel: Channel,
    /// Holds the process open until the request is done, even after its client has left.
    _in_flight: Option<TaskTrackerToken>,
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
