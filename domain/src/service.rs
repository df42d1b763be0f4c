//! A service: any REST system whose tools are declared in the settings.

use async_trait::async_trait;

use crate::{
    backend::CallContext,
    login::LoginError,
    rest::{RestError, RestErrorKind, RestReply, RestRequest},
    secret::Token,
};

/// Asks one service, with the gateway's own credential.
///
/// An adapter makes at most one request per call, passes on nothing of the caller's own request, and removes the
/// credential from a reply before it reads it.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait ServiceApi: Send + Sync {
    /// `token` is the login's, for a service that has one.
    async fn query(
        &self,
        context: &CallContext,
        token: Option<Token>,
        request: &RestRequest,
    ) -> Result<RestReply, RestError>;
}

/// Logs in to one service. An adapter makes one request, and quotes nothing of the reply.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait ServiceAuth: Send + Sync {
    async fn login(&self, context: &CallContext) -> Result<Token, LoginError<RestErrorKind>>;
}
