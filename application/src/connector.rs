//! The one shape of every connector. The gateway knows nothing else about them.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use opsgate_domain::{
    JsonObject,
    access::Caller,
    backend::CallContext,
    call::RequestId,
    paging::Paging,
    records::ReplyData,
    tool::{Effect, ToolDefinition, View},
};
use tokio::time::Instant;

use crate::{Confirmation, Failure, Progress};

/// The way to one kind of back end.
#[async_trait]
pub trait Connector: Send + Sync {
    /// Every tool that it has, whoever asks.
    fn tools(&self) -> Vec<Arc<ToolDefinition>>;

    /// The rules for using its tools, which an agent is told when it connects. `None` if the caller has no use for them.
    async fn instructions(&self, caller: &Caller) -> Option<&str>;

    /// The language of the gateway's messages about its tools.
    fn language(&self) -> Language;

    fn bad_argument_form(&self) -> ErrorForm;

    /// Whether the caller holds anything for this connector. If not, its tools do not exist for that caller.
    fn is_open_to(&self, caller: &Caller) -> bool;

    /// The tools that the caller may use now.
    async fn list(&self, caller: &Caller, request_id: &RequestId) -> Result<Vec<Arc<ToolDefinition>>, Failure>;

    /// Authorises a call of one of its tools, and asks the back end.
    async fn execute(&self, call: ConnectorCall<'_>) -> Result<Progress<ToolOutput>, Failure>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    English,
    Chinese,
}

impl Language {
    pub fn pick<T>(self, english: T, chinese: T) -> T {
        match self {
            Self::English => english,
            Self::Chinese => chinese,
        }
    }
}

/// How a client is told of a failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorForm {
    /// A result with `isError`, which the model reads.
    ToolResult,
    /// A JSON-RPC error, which says that the request itself is at fault.
    ProtocolError,
}

/// A call that has passed the gateway's own checks.
pub struct ConnectorCall<'a> {
    pub request_id: &'a RequestId,
    pub caller: &'a Caller,
    pub tool: &'a ToolDefinition,
    /// They fit the tool's definition, and the defaults are filled in.
    pub arguments: JsonObject,
    pub confirmation: Confirmation,
    pub client: Option<String>,
}

/// What a back end answered, before it is presented.
pub enum ToolOutput {
    /// The agent gets `json` as it is, with the note as `mcp_note`. The connector vouches that it is a well-formed
    /// JSON object: nothing parses it again.
    Json { json: String, note: Option<String> },
    /// Records, of which the agent gets only what the view allows.
    Records(Box<Records>),
}

pub struct Records {
    pub view: Arc<View>,
    /// Of the presenter's own sentences.
    pub language: Language,
    pub data: ReplyData,
    /// The page that was asked for.
    pub paging: Option<Paging>,
    /// Whether a route without pages is known to give every row. Another system may page in ways that nobody declared.
    pub is_whole_without_pages: bool,
    /// What the agent is told besides, as plain sentences.
    pub notes: Vec<String>,
    /// The reply as it came.
    pub raw: String,
}

impl ToolOutput {
    pub fn json(json: String) -> Self {
        Self::Json { json, note: None }
    }

    pub(crate) fn into_raw(self) -> String {
        match self {
            Self::Json { json, .. } => json,
            Self::Records(records) => records.raw,
        }
    }
}

/// Starts the clock for one call's requests to a back end.
pub(crate) fn call_context(request_id: &RequestId, timeout: Duration) -> CallContext {
    CallContext {
        request_id: request_id.clone(),
        deadline: (Instant::now() + timeout).into_std(),
        timeout,
        effect: Effect::Read,
    }
}
