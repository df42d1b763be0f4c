use async_trait::async_trait;

use crate::{
    backend::CallContext,
    rest::{RestError, RestReply, RestRequest},
    secret::Token,
};

/// Asks the freight back end, as the employee whose token it is given.
///
/// An adapter makes at most one request per call, caches nothing, and removes the token from
/// the reply before it reads it.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait FreightApi: Send + Sync {
    /// The names that the employee's enabled list switches on.
    async fn permissions(&self, context: &CallContext, token: &Token) -> Result<Vec<String>, RestError>;

    async fn query(&self, context: &CallContext, token: &Token, request: &RestRequest) -> Result<RestReply, RestError>;
}
