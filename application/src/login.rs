//! The gateway's own logins, for every connector that has them: shared by calls, renewed once, paused when refused.

mod account;
mod pause;

use std::time::Duration;

pub(crate) use account::{Account, AccountPorts, Lease, TokenSource};
use opsgate_domain::{
    backend::CallContext,
    digest::Digest,
    login::{IssuedToken, LoginError},
    secret::Token,
    store::StoreError,
};

use crate::Failure;

/// What is particular to one back end's login.
pub(crate) trait Login: Send + Sync + 'static {
    /// Why the back end gave no token.
    type Reason: Send;

    /// Names the credentials to other processes.
    fn credentials(&self) -> Digest;

    fn log_in(&self, context: &CallContext) -> impl Future<Output = Result<Token, LoginError<Self::Reason>>> + Send;

    /// The token that another process has left, for a back end whose tokens are stored.
    fn load_token(&self) -> impl Future<Output = Result<Option<IssuedToken>, StoreError>> + Send {
        async { Ok(None) }
    }

    fn save_token(&self, _: &IssuedToken) -> impl Future<Output = Result<(), StoreError>> + Send {
        async { Ok(()) }
    }

    /// What the caller is told.
    fn failure(&self, why: NoToken<Self::Reason>) -> Failure;
}

pub(crate) enum NoToken<Reason> {
    TimedOutWaiting,
    /// Another process has had these credentials refused.
    Resting,
    Refused {
        reason: Reason,
        pause: Duration,
    },
    Failed(Reason),
    Panicked,
}
