use std::{sync::Arc, time::Instant};

use async_trait::async_trait;

use super::{
    AiSystem, ApprovedBatch, OnlineStatus, OnlineStatusQuery, Page, Project, Strategy, StrategySearch, SystemSearch,
};
use crate::{
    backend::{CallContext, UpstreamError},
    code::ErrorCode,
    secret::Token,
    text::printable,
};

/// A successful reply: the text that the agent gets, next to the facts that the gateway uses.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PlantReply<Facts> {
    /// The platform's own text: a JSON object with at least one key.
    pub json: String,
    pub facts: Facts,
}

pub type PlantResult<Facts> = Result<PlantReply<Facts>, PlantError>;

/// It displays as its `summary`.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{summary}")]
pub struct PlantError {
    pub kind: PlantErrorKind,
    /// Whether the platform no longer takes the token, which a new login would mend.
    pub is_token_expired: bool,
    /// The route and what happened, without the platform's words, so that the log may hold it.
    pub summary: String,
    /// The start of the platform's own words, without secrets. It may be empty.
    pub quotation: String,
    /// The whole reply, if it was JSON with a code and holds no secret.
    pub raw_reply: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PlantErrorKind {
    NoReply(UpstreamError),

    /// The platform read the request and said no, with this code of its own.
    Refused {
        platform_code: String,
    },
    /// The platform turned the request away by its status alone. The account, or what was asked, is at fault.
    Denied,
    TooManyCalls,
    /// A proxy cannot reach the platform.
    Unavailable,
    Crashed,
    /// Something answers at this address, but not the platform's interface.
    WrongAddress,
    /// The reply is not the JSON that the interface describes.
    NotUnderstood,
}

impl PlantError {
    pub fn code(&self) -> ErrorCode {
        match &self.kind {
            PlantErrorKind::NoReply(error) => error.code(),

            PlantErrorKind::Refused { .. } => ErrorCode::Rejected,
            PlantErrorKind::TooManyCalls => ErrorCode::TooManyCalls,
            PlantErrorKind::Unavailable => ErrorCode::Unavailable,
            _ => ErrorCode::Other,
        }
    }

    /// What happened, with the platform's own words: for the caller, and not for the log.
    pub fn with_quotation(&self) -> String {
        if self.quotation.is_empty() {
            self.summary.clone()
        } else {
            format!("{}: {}", self.summary, printable(&self.quotation))
        }
    }
}

/// What became of one attempt to send a batch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Delivery {
    /// With the platform's reply.
    Accepted(String),

    /// The token was turned away before the platform looked at the batch, so it may be sent again.
    Unauthorized(PlantError),
    /// The platform said no, perhaps after it had applied a part.
    Refused(PlantError),
    /// The batch may or may not have been applied.
    Unknown(PlantError),
}

/// Reads from and writes to a platform.
///
/// An adapter makes exactly one request per call, a write on a new connection. It removes the
/// token from replies, and the password too from what an error quotes.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait PlantApi: Send + Sync {
    async fn systems(&self, access: &PlantAccess, search: &SystemSearch) -> PlantResult<Page<AiSystem>>;

    async fn strategies(&self, access: &PlantAccess, search: &StrategySearch) -> PlantResult<Page<Strategy>>;

    /// A code that the platform does not know is left out.
    async fn online_status(&self, access: &PlantAccess, query: &OnlineStatusQuery) -> PlantResult<Vec<OnlineStatus>>;

    /// Does all the waiting that comes before a write, and sends nothing. It fails if that is not over by `ready_by`.
    async fn prepare_write(
        &self,
        access: &PlantAccess,
        batch: &ApprovedBatch,
        ready_by: Instant,
    ) -> Result<Box<dyn ReadyWrite>, PlantError>;
}

/// A write that has its place among the requests in flight, and its connection. Dropping it sends nothing.
#[async_trait]
pub trait ReadyWrite: Send {
    async fn send(self: Box<Self>) -> Delivery;
}

/// Which platform a request goes to, with which token, and for which call.
#[derive(Debug, Clone)]
pub struct PlantAccess {
    pub context: CallContext,
    pub project: Arc<Project>,
    pub token: Token,
}
