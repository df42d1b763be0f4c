//! One login at a time per project, whose token or failure all waiting calls share.
//!
//! A lock does this rather than a cache: a renewal must replace exactly the token that was
//! rejected, and only once however many calls met it.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use opsgate_domain::{
    backend::CallContext,
    code::ErrorCode,
    plant::{IssuedToken, LoginError, PlantAccess, Project},
    secret::Token,
};
use tokio::{
    sync::OwnedMutexGuard,
    time::{Instant, timeout, timeout_at},
};

use super::{PlantPorts, login_pause::LoginPause, platform_failure};
use crate::Failure;

pub(super) struct Logins {
    ports: PlantPorts,
    token_ttl: Duration,
    /// By project key.
    accounts: Mutex<HashMap<String, Arc<Account>>>,
}

/// One project's credentials, and the token that they last got.
pub(super) struct Account {
    project: Arc<Project>,
    ports: PlantPorts,
    token_ttl: Duration,
    /// Goes up by one each time that an attempt to get a token ends.
    generation: AtomicU64,
    /// Locked for as long as an attempt runs.
    state: Arc<tokio::sync::Mutex<LoginState>>,
}

struct LoginState {
    last_outcome: Option<Result<Lease, Failure>>,
    pause: LoginPause,
}

/// A token that a call may use.
#[derive(Clone)]
pub(super) struct Lease {
    issued: IssuedToken,
    /// When this process logged in for it. `None` if it came from the cache.
    pub logged_in_at: Option<Instant>,
    /// Tells leases apart even if the platform issues the same token again.
    generation: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TokenSource {
    CacheOrLogin,
    Login,
}

impl Logins {
    pub(super) fn new(ports: PlantPorts, token_ttl: Duration) -> Self {
        Self {
            ports,
            token_ttl,
            accounts: Mutex::default(),
        }
    }

    /// Changed credentials start afresh: without the old token, and without the old pause.
    pub(super) fn account(&self, project: &Arc<Project>) -> Arc<Account> {
        let mut accounts = self.accounts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(account) = accounts.get(&project.key)
            && account.project.has_credentials_of(project)
        {
            return account.clone();
        }
        let state = LoginState {
            last_outcome: None,
            pause: LoginPause::new(project.credentials(), self.ports.login_refusals.clone()),
        };
        let account = Arc::new(Account {
            project: project.clone(),
            ports: self.ports.clone(),
            token_ttl: self.token_ttl,
            generation: AtomicU64::new(0),
            state: Arc::new(state.into()),
        });
        accounts.insert(project.key.clone(), account.clone());
        account
    }
}

impl Account {
    pub(super) async fn lease(self: &Arc<Self>, context: &CallContext) -> Result<Lease, Failure> {
        self.obtain(context, None, TokenSource::CacheOrLogin).await
    }

    /// Another lease than the one that the platform has rejected.
    pub(super) async fn renew(
        self: &Arc<Self>,
        context: &CallContext,
        rejected: &Lease,
        source: TokenSource,
    ) -> Result<Lease, Failure> {
        self.obtain(context, Some(rejected), source).await
    }

    pub(super) fn access(&self, context: &CallContext, lease: &Lease) -> PlantAccess {
        PlantAccess {
            context: context.clone(),
            project: self.project.clone(),
            token: lease.issued.token.clone(),
        }
    }

    async fn obtain(
        self: &Arc<Self>,
        context: &CallContext,
        rejected: Option<&Lease>,
        source: TokenSource,
    ) -> Result<Lease, Failure> {
        let generation_on_arrival = self.generation.load(Ordering::Relaxed);
        let Ok(state) = timeout_at(context.deadline.into(), self.state.clone().lock_owned()).await else {
            let reason = "timed out while waiting for the login.";
            return Err(Failure::english(
                ErrorCode::TimedOut,
                reason,
                "timed out waiting for a login",
            ));
        };
        let ended_while_waiting = self.generation.load(Ordering::Relaxed) != generation_on_arrival;
        match &state.last_outcome {
            // A token serves everyone until it expires, except the call that has just seen it rejected.
            Some(Ok(lease)) if self.is_live(&lease.issued) && !lease.is_same_as(rejected) => return Ok(lease.clone()),
            // A failure is shared only with the calls that waited for it. A later call tries again.
            Some(Err(failure)) if ended_while_waiting => return Err(failure.clone()),
            _ => {}
        }

        // In a task of its own: a refusal must count even if this call is cancelled.
        let rejected_token = rejected.map(|lease| lease.issued.token.clone());
        let fetching = self.clone().fetch_token(state, context.clone(), rejected_token, source);
        match tokio::spawn(fetching).await {
            Ok(outcome) => outcome,
            Err(_panic) => Err(Failure::english(
                ErrorCode::Other,
                "an internal error in the login.",
                "panic",
            )),
        }
    }

    async fn fetch_token(
        self: Arc<Self>,
        mut state: OwnedMutexGuard<LoginState>,
        context: CallContext,
        rejected: Option<Token>,
        source: TokenSource,
    ) -> Result<Lease, Failure> {
        let generation = self.generation.load(Ordering::Relaxed);
        let cached = match source {
            TokenSource::CacheOrLogin => self.cached_token(&context).await,
            TokenSource::Login => None,
        };
        let outcome = match cached {
            Some(issued) if Some(&issued.token) != rejected.as_ref() => Ok(Lease {
                issued,
                logged_in_at: None,
                generation,
            }),
            _ => {
                let issued = self.log_in(&context, &mut state.pause).await;
                issued.map(|issued| Lease {
                    issued,
                    logged_in_at: Some(Instant::now()),
                    generation,
                })
            }
        };
        state.last_outcome = Some(outcome.clone());
        self.generation.store(generation + 1, Ordering::Relaxed);
        outcome
    }

    /// A cache that fails only costs a login.
    async fn cached_token(&self, context: &CallContext) -> Option<IssuedToken> {
        match timeout(store_time_limit(context), self.ports.tokens.load(&self.project)).await {
            Ok(Ok(Some(issued))) if self.is_live(&issued) => Some(issued),
            _ => None,
        }
    }

    async fn log_in(&self, context: &CallContext, pause: &mut LoginPause) -> Result<IssuedToken, Failure> {
        let time_limit = store_time_limit(context);
        pause.check(time_limit).await?;
        let token = match self.ports.auth.login(context, &self.project).await {
            Ok(token) => token,
            Err(LoginError::Refused(error)) => return Err(pause.begin(error, time_limit).await),
            Err(LoginError::Failed(error)) => return Err(platform_failure("the login did not succeed. ", error)),
        };
        pause.end(store_time_limit(context)).await;

        let issued = IssuedToken::new(token, self.ports.clock.now(), self.token_ttl);
        let saved = timeout(
            store_time_limit(context),
            self.ports.tokens.save(&self.project, &issued),
        )
        .await;
        if let Ok(Err(error)) = saved {
            let (request_id, cause) = (context.request_id.as_str(), error.to_string());
            tracing::warn!(
                request_id,
                cause,
                "the token row cannot be written, so each process logs in by itself"
            );
        }
        Ok(issued)
    }

    fn is_live(&self, issued: &IssuedToken) -> bool {
        self.ports.clock.now() < issued.expire_at
    }
}

impl Lease {
    fn is_same_as(&self, other: Option<&Self>) -> bool {
        other.is_some_and(|other| other.generation == self.generation)
    }
}

/// A quarter of what is left, so that a slow store leaves the call time for its own request.
fn store_time_limit(context: &CallContext) -> Duration {
    Instant::from(context.deadline).saturating_duration_since(Instant::now()) / 4
}
