use async_trait::async_trait;

use super::{PlantError, Project};
use crate::{
    backend::CallContext,
    login::{IssuedToken, LoginError},
    secret::Token,
    store::StoreError,
};

/// Logs in to a platform. An adapter makes one request, and quotes neither password nor token.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait PlantAuth: Send + Sync {
    async fn login(&self, context: &CallContext, project: &Project) -> Result<Token, LoginError<PlantError>>;
}

/// Shares tokens between processes.
///
/// An adapter returns a token only for the `base_url` and `username` that it was saved with,
/// and of several the one that expires last. It never stores a truncated token.
#[async_trait]
pub trait TokenCache: Send + Sync {
    async fn load(&self, project: &Project) -> Result<Option<IssuedToken>, StoreError>;
    async fn save(&self, project: &Project, issued: &IssuedToken) -> Result<(), StoreError>;
}
